"""Gives an agent the next validation question for a person, within the rate limit."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST
from memhouse.governance.v1 import subject_pb2 as pb
from memhouse_governance.reads.visibility import VISIBLE_KNOWLEDGE
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge_message import KnowledgeRow, knowledge_messages
from memhouse_rpc.read_access import require_read_access
from memhouse_rpc.wire_values import not_found
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

DAY = timedelta(days=1)  # also how long a question can be answered
MAX_TIMES_ASKED = 3
TURNS_TO_ANSWER = 3
PROMPT_BY_STATE = {
    "provisional": "Is this true?",
    "contested": "You disputed this. Is it true after all?",
    "needs_revalidation": "Is this still true?",
    "active": "Is this still true?",  # a later statement contradicts it
}


class _Session(NamedTuple):
    id: UUID
    has_others: bool  # other people take part in it


@dataclass(slots=True)
class _QuestionRow(KnowledgeRow):
    question_id: UUID
    is_pending: bool  # it was asked within the last day, and can still be answered


SELECT_SESSION = Query(
    _Session,
    """
    SELECT id, EXISTS (
        SELECT FROM ingest.published_participants p JOIN ingest.published_peers o ON o.id = peer_id
        WHERE session_id = s.id AND peer_id <> :reader AND kind = 'person') AS has_others
    FROM ingest.published_sessions s WHERE id = (SELECT ingest.session_of(:reader, :scope_id, :key))
""",
)
# In front of other people, ask only about statements that all of them may see.
SELECT_NEXT_QUESTION = Query(
    _QuestionRow,
    f"""
    SELECT q.id AS question_id, coalesce(q.asked_at > :since, false) AS is_pending, k.*
    FROM governance.questions q, LATERAL (
        SELECT * FROM {VISIBLE_KNOWLEDGE} k WHERE id = q.knowledge_id AND state = q.about_state
        LIMIT 1) k
    WHERE q.subject_id = :reader AND q.outcome IS NULL
      AND (q.about_state <> 'active' OR governance.in_dispute(q.knowledge_id))
      AND (NOT :has_others OR k.audience = ARRAY[:session_id ::uuid] OR EXISTS (
          SELECT FROM governance.knowledge_for(NULL, :scopes, NULL) WHERE id = q.knowledge_id))
      AND CASE WHEN q.asked_at > :since
          THEN q.asked_in = :session_id AND {TURNS_TO_ANSWER} >= (
              SELECT count(*) FROM ingest.published_messages
              WHERE session_id = :session_id AND speaker_id = :reader AND created_at > q.asked_at)
          ELSE q.times_asked < {MAX_TIMES_ASKED} END
    ORDER BY is_pending DESC, q.times_asked, (k.state, k.evidence) = ('provisional', 'direct'),
             q.id LIMIT 1
""",
)
# A row means that the daily limit is reached. Another question is allowed a day after this time.
SELECT_LIMITING_TIME = Query(
    datetime,
    """
    SELECT asked_at FROM governance.questions WHERE subject_id = :reader AND asked_at > :since
    ORDER BY asked_at DESC OFFSET :per_day - 1 LIMIT 1
""",
)
MARK_ASKED = Statement("""
    UPDATE governance.questions
    SET times_asked = times_asked + 1, asked_at = :now, asked_in = :session_id WHERE id = :id
""")


async def next_question(
    uow: UnitOfWork, request: pb.NextQuestionRequest, caller: Caller, per_day: int
) -> pb.NextQuestionResponse:
    """Until it is answered or passed over, the same question comes again, and counts once."""
    caller.require(PERMISSION_INGEST, path := scopes.parse(request.scope_path))
    access = await require_read_access(uow, caller, path, request.peer_key)
    scope_id, now = scopes.id_of(uow.account_id, path), uow.clock()
    person = {"reader": access.reader_id, "since": now - DAY}
    session = await uow.row(SELECT_SESSION, **person, scope_id=scope_id, key=request.session_id)
    if session is None or scope_id not in access.paths:
        raise not_found("session in which this person has spoken")
    await uow.lock(f"questions:{access.reader_id}")
    place = {"session_id": session.id, "has_others": session.has_others}
    question = await uow.row(
        SELECT_NEXT_QUESTION,
        **person,
        **place,
        scopes=access.scope_ids,
        inspected=[],
        in_person=True,
    )
    if question is None:
        return pb.NextQuestionResponse()
    if not question.is_pending:
        if asked_at := await uow.row(SELECT_LIMITING_TIME, **person, per_day=per_day):
            return pb.NextQuestionResponse(next_at=(asked_at + DAY).isoformat())
        await uow.execute(MARK_ASKED, id=question.question_id, now=now, session_id=session.id)
        detail = {"knowledge_id": question.id, "session_id": session.id}
        uow.audit(
            AuditEntry(caller.actor, "question.asked", question.question_id, scope_id, detail)
        )
    (knowledge,) = await knowledge_messages(uow, [question], access)
    text = f"{PROMPT_BY_STATE[question.state]} “{question.statement}”"
    return pb.NextQuestionResponse(
        question=pb.Question(id=str(question.question_id), text=text, knowledge=knowledge)
    )
