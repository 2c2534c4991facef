"""Takes the answer to a validation question from the person's own turn, and from nothing else."""

from dataclasses import replace
from uuid import UUID

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST
from memhouse.errors import Conflict, InvalidArgument
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1 import subject_pb2 as pb
from memhouse_governance.dream.contradictions import later_rivals
from memhouse_governance.reads.visibility import locate
from memhouse_governance.subjects import rights
from memhouse_governance.subjects.next_question import DAY, TURNS_TO_ANSWER
from memhouse_governance.subjects.yes_or_no import LONGEST, reply_in
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import may_reach
from memhouse_rpc.wire_values import enum_number, not_found, parse_id
from memhouse_store.audit import AuditEntry
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

QUESTION = text("""
    SELECT q.*, (SELECT key FROM ingest.published_peers WHERE id = subject_id) AS subject_key,
           (SELECT path FROM ingest.published_scopes s JOIN ingest.published_sessions c
                ON c.scope_id = s.id WHERE c.id = asked_in) AS path
    FROM governance.questions q WHERE id = :id
""")
TURN = text(f"""
    SELECT left(content, {LONGEST + 1}) AS content, occurred_at FROM (
        SELECT id, content, occurred_at FROM ingest.published_messages
        WHERE session_id = :session_id AND speaker_id = :subject_id AND role = 'user'
          AND created_at > :asked_at AND created_at < :until
        ORDER BY created_at, id LIMIT {TURNS_TO_ANSWER}) turn
    WHERE id = :id AND NOT EXISTS (
        SELECT FROM governance.questions WHERE subject_id = :subject_id AND asked_at IS NOT NULL
           AND answer_id = :id)
""")
CLOSE = text("UPDATE governance.questions SET outcome = :outcome, answer_id = :turn WHERE id = :id")
ADD_CONFIRMATION = text("""
    INSERT INTO governance.provenance (knowledge_id, observation_id, span_start, span_end, basis,
                                       provider, model, model_version, prompt_version,
                                       pipeline_version)
    VALUES (:id, :turn, :start, :end, 'confirmed', '', '', '', '', '') ON CONFLICT DO NOTHING
""")


async def answer_question(
    uow: UnitOfWork, request: pb.AnswerQuestionRequest, caller: Caller
) -> pb.AnswerQuestionResponse:
    asked = await _asked(uow, parse_id(request.question_id, "question"), caller)
    located = await locate(uow, caller, str(asked.knowledge_id), asked.subject_key)
    if located.scope_id not in located.sight.reading.paths:
        raise not_found("question")
    gatekeeper, knowledge = await located.lock(caller.actor)
    question = await uow.one(QUESTION, id=asked.id)  # as the lock's last holder left it
    turn_id = parse_id(request.message_id, "message")
    if question.answer_id == turn_id:
        return _answer(question.outcome, knowledge.state)
    if question.outcome or knowledge.state != question.about_state:
        raise Conflict("The question is no longer open.", "question_id")
    turn = await _turn(uow, question, turn_id)
    if (reply := reply_in(turn.content)) is None:
        return _answer("unclear", knowledge.state)
    if reply.confirms:
        start, end = reply.span
        await uow.execute(ADD_CONFIRMATION, id=knowledge.id, turn=turn_id, start=start, end=end)
        knowledge = replace(
            knowledge,
            said_by=knowledge.said_by | {question.subject_id},
            last_said_at=max(knowledge.last_said_at, turn.occurred_at),
        )
        outcome, knowledge = "confirmed", rights.confirm(gatekeeper, knowledge, "answer")
    else:
        outcome, knowledge = (
            "denied",
            rights.deny(gatekeeper, knowledge, await later_rivals(uow, knowledge)),
        )
    await gatekeeper.journal.flush()
    await uow.execute(CLOSE, id=question.id, outcome=outcome, turn=turn_id)
    detail = {"outcome": outcome, "message_id": turn_id, "speaker_peer_id": question.subject_id}
    uow.audit(AuditEntry(caller.actor, "question.answered", question.id, located.scope_id, detail))
    return _answer(outcome, knowledge.state)


async def _asked(uow: UnitOfWork, question_id: UUID, caller: Caller) -> Row:
    question = await uow.row(QUESTION, id=question_id)
    if (
        question is None
        or question.path is None
        or (caller.pinned and caller.peer_key != question.subject_key)
        or not await may_reach(uow, caller, PERMISSION_INGEST, question.path)
    ):
        raise not_found("question")
    return question


async def _turn(uow: UnitOfWork, question: Row, turn_id: UUID) -> Row:
    turn = await uow.row(
        TURN,
        id=turn_id,
        session_id=question.asked_in,
        subject_id=question.subject_id,
        asked_at=question.asked_at,
        until=question.asked_at + DAY,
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
