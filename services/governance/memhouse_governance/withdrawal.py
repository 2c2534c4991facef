"""Takes away the support of tombstoned versions. A statement goes only with its last support."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.journal import Journal
from memhouse_governance.knowledge import Knowledge
from memhouse_governance.states import State, can_move
from memhouse_store.unit_of_work import UnitOfWork

STATEMENTS_AT_ONCE = 2000

WITHDRAW = text("""
    UPDATE governance.provenance SET withdrawn_at = now() WHERE observation_id = ANY (:ids)
    RETURNING knowledge_id
""")
SUPPORT_LEFT = text("""
    SELECT k.*, rest.documents, rest.uploaders FROM governance.knowledge k, LATERAL (
        SELECT array_agg(document_id) AS documents, array_agg(
            (SELECT uploader_id FROM ingest.published_versions WHERE id = observation_id)
        ) AS uploaders
        FROM governance.provenance
        WHERE knowledge_id = k.id AND document_id IS NOT NULL AND withdrawn_at IS NULL) rest
    WHERE k.id = ANY (:ids)
""")


async def withdraw_support(uow: UnitOfWork, actor: str, version_ids: Sequence[UUID]) -> int:
    """The caller holds the scope alone. Return how many statements were retracted."""
    ids = sorted({row.knowledge_id for row in await uow.rows(WITHDRAW, ids=version_ids)})
    retracted = 0
    for at in range(0, len(ids), STATEMENTS_AT_ONCE):
        journal = Journal(uow, actor)
        for row in await uow.rows(SUPPORT_LEFT, ids=ids[at : at + STATEMENTS_AT_ONCE]):
            before = Knowledge.of(row)
            after = replace(
                before,
                document_ids=frozenset(row.documents or ()),
                uploaded_by=frozenset(filter(None, row.uploaders or ())),
            )
            # A rejected statement stays rejected, or a later upload would undo the rejection.
            if not after.corroboration and can_move(after.state, State.RETRACTED):
                journal.change(journal.move(after, State.RETRACTED), "retracted", {})
                retracted += 1
            elif after != before:
                journal.change(after, "support_withdrawn", {"corroboration": after.corroboration})
        await journal.write()
    return retracted
