"""Has a person's later statement replace their earlier one, or else marks a contradiction."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.governance.v1 import change_pb2 as pb
from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.changes.contradiction_edges import add_edge_unless_dismissed
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.identity import normalised
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED, State
from memhouse_rpc.wire_values import parse_id
from memhouse_store.sql import Query


class _OwnStatement(NamedTuple):
    id: UUID
    person_id: UUID
    statement: str
    holds_from: datetime
    message_ids: list[UUID]  # those of the given messages that support it


SELECT_OWN = Query(
    _OwnStatement,
    """
    SELECT id, person_id, statement, coalesce(relevant_from, said_at) AS holds_from,
           ARRAY(SELECT observation_id FROM governance.published_support
                 WHERE knowledge_id = k.id AND observation_id = ANY (:message_ids)) AS message_ids
    FROM governance.own_statements k
    WHERE scope_id = :scope_id AND id = ANY (:ids ::uuid[] || ARRAY(
        SELECT knowledge_id FROM governance.published_support
        WHERE observation_id = ANY (:message_ids)))
    """,
)


def _resolve(ref: pb.StatementRef, rows: Sequence[_OwnStatement]) -> _OwnStatement | None:
    """None if it was refused, is gone, or is another message's that has yet to be committed."""
    if ref.knowledge_id:
        return next((row for row in rows if str(row.id) == ref.knowledge_id), None)
    text = normalised(ref.statement)
    from_message = (row for row in rows if UUID(ref.message_id) in row.message_ids)
    return next((row for row in from_message if normalised(row.statement) == text), None)


async def apply_replacements(
    journal: Journal, scope_id: UUID, replacements: Sequence[pb.Replacement], producer: Producer
) -> int:
    """Return how many statements were superseded. The caller holds the scope's lock exclusively."""
    refs = [ref for each in replacements for ref in (each.earlier, each.later)]
    rows = await journal.uow.rows(
        SELECT_OWN,
        scope_id=scope_id,
        ids=[parse_id(ref.knowledge_id, "statement") for ref in refs if ref.knowledge_id],
        message_ids=[parse_id(ref.message_id, "message") for ref in refs if not ref.knowledge_id],
    )
    superseded = 0
    for each in replacements:
        earlier, later = _resolve(each.earlier, rows), _resolve(each.later, rows)
        if earlier and later and earlier != later and earlier.person_id == later.person_id:
            superseded += await _apply(journal, earlier.id, later, producer)
    await journal.flush()
    return superseded


async def _apply(
    journal: Journal, earlier_id: UUID, row: _OwnStatement, producer: Producer
) -> bool:
    locked = {each.id: each for each in await journal.lock([earlier_id, row.id])}
    earlier, later = locked[earlier_id], locked[row.id]
    if earlier.last_said_at > later.last_said_at or not _has_held(earlier):
        return False
    if not await add_edge_unless_dismissed(journal, earlier, later, producer):
        return False
    journal.stage(replace(later, has_rivals=True))
    earlier = replace(earlier, has_rivals=True)
    # A change may be told after it happened, but it cannot date from before the earlier words.
    is_dated = earlier.last_said_at < row.holds_from <= later.last_said_at
    takes_over_at = row.holds_from if is_dated else later.last_said_at
    outdated = replace(earlier, outdated_by=later.id, outdated_at=takes_over_at)
    if not _may_replace(later, earlier, row.person_id):
        journal.stage(replace(earlier, follow_up=True))
    elif earlier.state in PLACED:
        journal.decide(outdated, Decision(None, "supersede", "later_word", State.SUPERSEDED))
        return True
    elif earlier.outdated_at and takes_over_at < earlier.outdated_at:
        journal.record_change(outdated, "outdated_sooner", {"by_id": later.id})
    return False


def _has_held(knowledge: Knowledge) -> bool:
    """Whether it is placed, or was until a later statement took over."""
    return knowledge.state in PLACED or knowledge.outdated_at is not None


def _may_replace(later: Knowledge, earlier: Knowledge, person_id: UUID) -> bool:
    """Not against a document, and never so that a reader learns of words that they cannot see."""
    is_seen_by_its_readers = (
        later.is_shared
        or later.owner_id == earlier.owner_id
        or earlier.audience == frozenset([person_id])
    )
    return _has_held(later) and is_seen_by_its_readers and not earlier.document_ids
