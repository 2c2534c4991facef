"""Returns shared statements to their conversations, by `governance.unshare`."""

from collections.abc import Collection
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import text

from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_store.legacy import Rows
from memhouse_store.unit_of_work import UnitOfWork

UNSHARE = text("SELECT governance.unshare(:ids, :speaker_id, :actor) AS ids")
CHANGED = text("""
    SELECT id, scope_id, shared_in, owner_id, derivation FROM governance.knowledge
    WHERE id = ANY (:ids)
""")


async def unshare(
    uow: UnitOfWork, knowledge_ids: Collection[UUID], actor: str, speaker_id: UUID | None = None
) -> Rows:
    """With a speaker, only what they said leaves. Return the statements as they now stand."""
    moved = await uow.one(UNSHARE, ids=sorted(knowledge_ids), speaker_id=speaker_id, actor=actor)
    changed, now = await uow.rows(CHANGED, ids=moved.ids), datetime.now(UTC)
    scope_ids = {scope for row in changed for scope in (row.scope_id, row.shared_in) if scope}
    queue.enqueue_at_commit(
        uow,
        runs.singleton(uow.account_id, JobKind.FOLLOW_UP),
        *(runs.refresh(scope_id, runs.MaintenancePlan.CURRENT, now) for scope_id in scope_ids),
    )
    return changed
