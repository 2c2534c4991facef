"""Takes the answer to a validation question from the person's own turn, and from nothing else."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST
from memhouse.errors import Conflict, InvalidArgument
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1 import subject_pb2 as pb
from memhouse_governance.dream.contradictions import later_contradictions
from memhouse_governance.reads.visibility import find_statement
from memhouse_governance.subjects import rights
from memhouse_governance.subjects.next_question import DAY, TURNS_TO_ANSWER
from memhouse_governance.subjects.yes_or_no import MAX_REPLY_CHARS, parse_reply
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import may_reach
from memhouse_rpc.wire_values import enum_number, not_found, parse_id
from memhouse_store.audit import AuditEntry, Detail
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork


class _Question(NamedTuple):
    id: UUID
    knowledge_id: UUID
    subject_id: UUID
    subject_key: str
    about_state: str
    outcome: str | None
    answer_id: UUID | None
    # These are None until it has been asked.
    asked_at: datetime | None
    asked_in: UUID | None  # the session
    path: str | None  # of that session's scope


class _Turn(NamedTuple):
    content: str
    occurred_at: datetime


SELECT_QUESTION = Query(
    _Question,
    """
    SELECT q.*, (SELECT key FROM ingest.published_peers WHERE id = subject_id) AS subject_key,
           (SELECT path FROM ingest.published_scopes s JOIN ingest.published_sessions c
                ON c.scope_id = s.id WHERE c.id = asked_in) AS path
    FROM governance.questions q WHERE id = :id
""",
)
SELECT_TURN = Query(
    _Turn,
    f"""
    SELECT left(content, {MAX_REPLY_CHARS + 1}) AS content, occurred_at FROM (
        SELECT id, content, occurred_at FROM ingest.published_messages
        WHERE session_id = :session_id AND speaker_id = :subject_id AND role = 'user'
          AND created_at > :asked_at AND created_at < :until
        ORDER BY created_at, id LIMIT {TURNS_TO_ANSWER}) turn
    WHERE id = :id AND NOT EXISTS (
        SELECT FROM governance.questions WHERE subject_id = :subject_id AND asked_at IS NOT NULL
           AND answer_id = :id)
""",
)
CLOSE_QUESTION = Statement(
    "UPDATE governance.questions SET outcome = :outcome, answer_id = :turn WHERE id = :id"
)
INSERT_CONFIRMATION = Statement("""
    INSERT INTO governance.provenance (knowledge_id, observation_id, span_start, span_end, basis,
                                       provider, model, model_version, prompt_version,
                                       pipeline_version)
    VALUES (:id, :turn, :start, :end, 'confirmed', '', '', '', '', '') ON CONFLICT DO NOTHING
""")


async def answer_question(
    uow: UnitOfWork, request: pb.AnswerQuestionRequest, caller: Caller
) -> pb.AnswerQuestionResponse:
    asked = await _require_question(uow, parse_id(request.question_id, "question"), caller)
    found = await find_statement(uow, caller, str(asked.knowledge_id), asked.subject_key)
    if found.scope_id not in found.viewer.access.paths:
        raise not_found("question")
    gatekeeper, knowledge = await found.lock(caller.actor)
    question = await uow.one(SELECT_QUESTION, id=asked.id)  # it may have changed before the lock
    turn_id = parse_id(request.message_id, "message")
    if question.outcome and question.answer_id == turn_id:  # a retry
        return _answer(question.outcome, knowledge.state)
    if question.outcome or knowledge.state != question.about_state:
        raise Conflict("The question is no longer open.", "question_id")
    turn = await _require_turn(uow, question, turn_id)
    if (reply := parse_reply(turn.content)) is None:
        return _answer("unclear", knowledge.state)
    if reply.confirms:
        start, end = reply.span
        await uow.execute(INSERT_CONFIRMATION, id=knowledge.id, turn=turn_id, start=start, end=end)
        knowledge = replace(
            knowledge,
            said_by=knowledge.said_by | {question.subject_id},
            last_said_at=max(knowledge.last_said_at, turn.occurred_at),
        )
        outcome, knowledge = "confirmed", rights.confirm(gatekeeper, knowledge, "answer")
    else:
        outcome, knowledge = (
            "denied",
            rights.deny(gatekeeper, knowledge, await later_contradictions(uow, knowledge)),
        )
    await gatekeeper.journal.flush()
    await uow.execute(CLOSE_QUESTION, id=question.id, outcome=outcome, turn=turn_id)
    detail: Detail = {
        "outcome": outcome,
        "message_id": turn_id,
        "speaker_peer_id": question.subject_id,
    }
    uow.audit(AuditEntry(caller.actor, "question.answered", question.id, found.scope_id, detail))
    return _answer(outcome, knowledge.state)


async def _require_question(uow: UnitOfWork, question_id: UUID, caller: Caller) -> _Question:
    question = await uow.row(SELECT_QUESTION, id=question_id)
    if (
        question is None
        or question.path is None
        or (caller.pinned and caller.peer_key != question.subject_key)
        or not await may_reach(uow, caller, PERMISSION_INGEST, question.path)
    ):
        raise not_found("question")
    return question


async def _require_turn(uow: UnitOfWork, question: _Question, turn_id: UUID) -> _Turn:
    turn = await uow.row(
        SELECT_TURN,
        id=turn_id,
        session_id=question.asked_in,
        subject_id=question.subject_id,
        asked_at=question.asked_at,
        until=question.asked_at and question.asked_at + DAY,
    )
    if turn is None:
        raise InvalidArgument(
            f"message_id must be one of the first {TURNS_TO_ANSWER} turns that the person spoke in "
            "that session after the question was fetched, within a day. A turn answers only once.",
            "message_id",
        )
    return turn


def _answer(outcome: str, state: str) -> pb.AnswerQuestionResponse:
    return pb.AnswerQuestionResponse(
        answer=enum_number(pb.Answer, outcome), state=enum_number(knowledge_pb2.State, state)
    )
