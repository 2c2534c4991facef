"""Gives an agent the next validation question for a person, within the rate limit."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST
from memhouse.governance.v1 import subject_pb2 as pb
from memhouse_governance.reads.visibility import SHOWN_OR_WITHHELD
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge_message import knowledge_message
from memhouse_rpc.read_access import ReadAccess, require_read_access
from memhouse_rpc.wire_values import not_found
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

DAY = timedelta(days=1)  # also how long a question can be answered
MOST_ASKINGS = 3
TURNS_TO_ANSWER = 3
WORDING = {
    "provisional": "Is this true?",
    "contested": "You disputed this. Is it true after all?",
    "needs_revalidation": "Is this still true?",
    "active": "Is this still true?",  # a later statement contradicts it
}

SESSION = text("""
    SELECT id, EXISTS (
        SELECT FROM ingest.published_participants p JOIN ingest.published_peers o ON o.id = peer_id
        WHERE session_id = s.id AND peer_id <> :reader AND kind = 'person') AS in_company
    FROM ingest.published_sessions s WHERE id = (SELECT ingest.session_of(:reader, :scope_id, :key))
""")
# In company, a question holds only what all who are there may see.
NEXT = text(f"""
    SELECT q.id AS question_id, coalesce(q.asked_at > :since, false) AS is_out, k.*
    FROM governance.questions q, LATERAL (
        SELECT * FROM {SHOWN_OR_WITHHELD} k WHERE id = q.knowledge_id AND state = q.about_state
        LIMIT 1) k
    WHERE q.subject_id = :reader AND q.outcome IS NULL
      AND (q.about_state <> 'active' OR governance.in_dispute(q.knowledge_id))
      AND (NOT :in_company OR k.audience = ARRAY[:session_id ::uuid] OR EXISTS (
          SELECT FROM governance.knowledge_for(NULL, :scopes, NULL) WHERE id = q.knowledge_id))
      AND CASE WHEN q.asked_at > :since
          THEN q.asked_in = :session_id AND {TURNS_TO_ANSWER} >= (
              SELECT count(*) FROM ingest.published_messages
              WHERE session_id = :session_id AND speaker_id = :reader AND created_at > q.asked_at)
          ELSE q.times_asked < {MOST_ASKINGS} END
    ORDER BY is_out DESC, q.times_asked, (k.state, k.evidence) = ('provisional', 'direct'), q.id
    LIMIT 1
""")
# Of the questions asked in the last day, the one that has to leave it before another is asked.
LIMITING = text("""
    SELECT asked_at FROM governance.questions WHERE subject_id = :reader AND asked_at > :since
    ORDER BY asked_at DESC OFFSET :per_day - 1 LIMIT 1
""")
ASK = text("""
    UPDATE governance.questions
    SET times_asked = times_asked + 1, asked_at = :now, asked_in = :session_id WHERE id = :id
""")


async def next_question(
    uow: UnitOfWork, request: pb.NextQuestionRequest, caller: Caller, per_day: int
) -> pb.NextQuestionResponse:
    """Until it is answered or passed over, the same question comes again, and counts once."""
    caller.require(PERMISSION_INGEST, path := scopes.parse(request.scope_path))
    reading = await require_read_access(uow, caller, path, request.peer_key)
    scope_id, now = scopes.id_of(uow.account_id, path), datetime.now(UTC)
    person = {"reader": reading.reader_id, "since": now - DAY}
    session = await uow.row(SESSION, **person, scope_id=scope_id, key=request.session_id)
    if session is None or scope_id not in reading.paths:
        raise not_found("session in which this person has spoken")
    await uow.lock(f"questions:{reading.reader_id}")
    place = {"session_id": session.id, "in_company": session.in_company}
    found = await uow.row(
        NEXT, **person, **place, scopes=reading.scope_ids, curated=[], in_person=True
    )
    if found is None:
        return pb.NextQuestionResponse()
    if not found.is_out:
        if limiting := await uow.row(LIMITING, **person, per_day=per_day):
            return pb.NextQuestionResponse(next_at=(limiting.asked_at + DAY).isoformat())
        await uow.execute(ASK, id=found.question_id, now=now, session_id=session.id)
        detail = {"knowledge_id": found.id, "session_id": session.id}
        uow.audit(AuditEntry(caller.actor, "question.asked", found.question_id, scope_id, detail))
    return pb.NextQuestionResponse(question=_question(found, reading))


def _question(row: Row, reading: ReadAccess) -> pb.Question:
    return pb.Question(
        id=str(row.question_id),
        text=f"{WORDING[row.state]} “{row.statement}”",
        knowledge=knowledge_message(row, reading),
    )
