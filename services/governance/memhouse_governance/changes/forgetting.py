"""Takes a person's own statement, and its words, out of every read and index."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from memhouse.errors import Conflict
from memhouse.governance.v1 import change_pb2 as pb
from memhouse_governance.changes.echoing_notes import echoing_notes
from memhouse_governance.changes.own_part import has_say_in, own_part
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.inputs import derived_from
from memhouse_governance.knowledge.rows import load_texts
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import State
from memhouse_rpc.wire_values import parse_id
from memhouse_store.sql import Query, Statement

SELECT_OWN_IDS = Query(
    UUID,
    """
    SELECT id FROM governance.own_statements
    WHERE id = ANY (:ids) AND scope_id = :scope_id AND person_id = :person_id ORDER BY id
    """,
)
# The span gets masked with the statement's other words, as the request may repeat them.
INSERT_REQUEST = Statement("""
    INSERT INTO governance.provenance (
        knowledge_id, observation_id, span_start, span_end, basis, withdrawn_at, provider, model,
        model_version, prompt_version, pipeline_version)
    VALUES (:knowledge_id, :observation_id, :start, :end, 'forgotten', now(), '', '', '', '', '')
    ON CONFLICT (account_id, knowledge_id, observation_id) DO UPDATE
    SET (span_start, span_end, basis, withdrawn_at) = (:start, :end, 'forgotten', now())
""")
SELECT_REQUEST_TIME = Query(
    datetime, "SELECT occurred_at FROM ingest.published_messages WHERE id = :id"
)
# The statement, the same words from the Peer's other conversations in its scope, and what edits and
# merges link to those. A correction leads back to the wording that it corrected, but not forward.
SELECT_WORDINGS = Query(
    UUID,
    """
    WITH RECURSIVE wordings AS (
        SELECT id, replaced_by, succession FROM governance.knowledge
        WHERE id = ANY (:id ::uuid || ARRAY(
            SELECT id FROM governance.knowledge WHERE identity = ANY (:identity ::bytea || ARRAY(
                SELECT sha256(:identity || uuid_send(owner_id)) FROM (
                    SELECT :peer_id ::uuid AS owner_id
                    UNION ALL SELECT session_id FROM ingest.published_participants
                              WHERE peer_id = :peer_id AND scope_id = :scope_id) owners))))
        UNION
        SELECT k.* FROM wordings w, LATERAL (
            SELECT id, replaced_by, succession FROM governance.knowledge
            WHERE id = CASE WHEN w.succession <> 'corrected' THEN w.replaced_by END
               OR replaced_by = w.id OFFSET 0) k)
    SELECT id FROM wordings
    """,
)
# The latest wording of a statement, if a correction leads to it.
SELECT_LATEST_CORRECTION = Query(
    UUID,
    """
    WITH RECURSIVE later AS (
        SELECT id, replaced_by, succession, false AS is_correction
        FROM governance.knowledge WHERE id = :id
        UNION
        SELECT k.*, is_correction OR w.succession IS NOT DISTINCT FROM 'corrected'
        FROM later w, LATERAL (
            SELECT id, replaced_by, succession FROM governance.knowledge
            WHERE id = w.replaced_by OFFSET 0) k)
    SELECT id FROM later WHERE is_correction AND replaced_by IS NULL
    """,
)
FORGET = Decision(None, "forget", "subject", State.REDACTED)


async def require_uncorrected(journal: Journal, knowledge: Knowledge, peer_id: UUID) -> None:
    """Refuse an id whose correction would stay, since its caller would take the fact to be gone."""
    if not knowledge.replaced_by:
        return
    for each in await journal.lock(
        await journal.uow.rows(SELECT_LATEST_CORRECTION, id=knowledge.id)
    ):
        if has_say_in(each, peer_id) and not each.forgotten_at:
            raise Conflict(
                f"It has been corrected, so nothing was forgotten. Forget {each.id} instead, "
                "which takes its earlier wordings too.",
                "knowledge_id",
            )


async def forget(
    journal: Journal,
    knowledge_id: UUID,
    peer_id: UUID,
    request_id: UUID,
    span: tuple[int, int] | None = None,
) -> None:
    """Forget the Peer's say in all of a statement's wordings, and the statements that repeat it.

    `request_id` is the message that asks for it, and `span` the request's words there. The caller
    holds the scope's lock exclusively.
    """
    uow, (start, end) = journal.uow, span or (None, None)
    asked_at = await uow.one(SELECT_REQUEST_TIME, id=request_id)
    (text,) = await load_texts(uow, [knowledge_id])
    place = {"identity": text.shared_identity, "scope_id": text.scope_id, "peer_id": peer_id}
    parts = {
        each.id: await own_part(journal, each, peer_id)
        for each in await journal.lock(await uow.rows(SELECT_WORDINGS, id=knowledge_id, **place))
        if has_say_in(each, peer_id)
    }
    if named := parts.get(knowledge_id):
        await uow.execute(
            INSERT_REQUEST, knowledge_id=named.id, observation_id=request_id, start=start, end=end
        )
    part_ids = [each.id for each in parts.values()]
    repeating = [*await derived_from(uow, part_ids), *await echoing_notes(uow, text, peer_id)]
    for each in await journal.lock([*part_ids, *repeating]):
        if not each.forgotten_at:
            journal.decide(replace(each, deferred_until=None, forgotten_at=asked_at), FORGET)
    await journal.flush()


async def apply_forgettings(
    journal: Journal,
    message_id: UUID,
    scope_id: UUID,
    speaker_id: UUID,
    forgettings: Sequence[pb.Forgetting],
) -> None:
    """Forget what a message asks to have forgotten, as far as that is its speaker's own."""
    spans = {parse_id(each.knowledge_id, "statement"): each.span for each in forgettings}
    own = await journal.uow.rows(
        SELECT_OWN_IDS, ids=list(spans), scope_id=scope_id, person_id=speaker_id
    )
    for each in own:
        await forget(journal, each, speaker_id, message_id, (spans[each].start, spans[each].end))
