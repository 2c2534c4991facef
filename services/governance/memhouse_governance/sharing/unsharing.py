"""Makes shared statements private to the conversations that said them."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.knowledge.fact_events import emit_split_off
from memhouse_governance.knowledge.follow_up_queue import queue_follow_up
from memhouse_jobs import queue, runs
from memhouse_store.audit import AuditEntry, ChangeFeed
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class UnsharedStatement(NamedTuple):
    """A statement that unsharing changed or made, as it now stands."""

    id: UUID
    scope_id: UUID
    shared_in: UUID | None
    owner_id: UUID | None
    derivation: str | None


UNSHARE = Query(list[UUID], "SELECT governance.unshare_statements(:ids, :speaker_id)")
SELECT_CHANGED = Query(
    UnsharedStatement,
    """
    SELECT id, scope_id, shared_in, owner_id, derivation FROM governance.knowledge
    WHERE id = ANY (:ids)
""",
)


async def unshare(
    uow: UnitOfWork, knowledge_ids: Collection[UUID], actor: str, speaker_id: UUID | None = None
) -> list[UnsharedStatement]:
    """Unshare these statements, and queue what follows. With a speaker, only their part moves."""
    ids = await uow.one(UNSHARE, ids=sorted(knowledge_ids), speaker_id=speaker_id)
    changed, now = await uow.rows(SELECT_CHANGED, ids=ids), uow.clock()
    given = set(knowledge_ids)
    await emit_split_off(uow, [k.id for k in changed if k.id not in given and not k.derivation])
    scope_ids = set()
    for row in changed:
        for scope_id in filter(None, {row.scope_id, row.shared_in}):
            scope_ids.add(scope_id)
            uow.audit(
                AuditEntry(actor, "knowledge.unshared", row.id, scope_id, feed=ChangeFeed.KNOWLEDGE)
            )
    queue_follow_up(uow)
    for scope_id in scope_ids:
        queue.enqueue_at_commit(uow, runs.refresh(scope_id, runs.MaintenancePlan.CURRENT, now))
    return changed
