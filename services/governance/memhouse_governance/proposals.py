"""Reads a run's proposals, and holds them to the sources that the run may cite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Row, text

from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import governance_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.knowledge import Knowledge, identity
from memhouse_governance.states import State
from memhouse_rpc.values import offset_seconds, parse_id, parse_time, word
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork

SOURCES = text("""
    SELECT id, scope_id, speaker_id, role, occurred_at, utc_offset,
           (SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id) AS scope_path
    FROM ingest.published_messages
    WHERE id = ANY (:ids)
      AND session_id = (SELECT session_id FROM ingest.published_messages WHERE id = :anchor_id)
""")

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Proposal:
    identity: bytes
    statement: str
    subject_id: UUID | None
    kind: str
    relevant_from: datetime | None
    relevant_until: datetime | None
    utc_offset: int
    citations: Mapping[UUID, Span | None]
    knowledge: Knowledge  # as it would stand with this support alone


async def read_proposals(
    uow: UnitOfWork, anchor_id: UUID, messages: Sequence[pb.Proposal]
) -> tuple[str, list[Proposal]]:
    """Return the path of the anchor's scope, and the proposals."""
    cited = [parse_id(c.message_id, "message") for message in messages for c in message.citations]
    rows = await uow.rows(SOURCES, anchor_id=anchor_id, ids=[anchor_id, *cited])
    sources = {row.id: row for row in rows}
    if not sources.keys() >= set(cited):
        raise InvalidArgument("A proposal cites a message outside its run's session.", "proposals")
    return sources[anchor_id].scope_path, [_proposal(message, sources) for message in messages]


def _proposal(message: pb.Proposal, sources: Mapping[UUID, Row[Any]]) -> Proposal:
    citations = {
        UUID(c.message_id): (c.span.start, c.span.end) if c.HasField("span") else None
        for c in message.citations
    }
    support = [sources[source_id] for source_id, span in citations.items() if span]
    if not support or any(source.role != "user" for source in support):
        raise InvalidArgument("A proposal needs a span, and only in users' turns.", "proposals")
    first = min(support, key=lambda source: source.occurred_at)
    subject_id = parse_id(message.subject_id, "subject") if message.subject_id else None
    start = parse_time(message.relevant_from, "relevant_from")
    end = parse_time(message.relevant_until, "relevant_until")
    return Proposal(
        identity=identity(first.scope_id, subject_id, message.statement, (start, end)),
        statement=message.statement,
        subject_id=subject_id,
        kind=word(knowledge_pb2.Kind, message.kind),
        relevant_from=start,
        relevant_until=end,
        utc_offset=offset_seconds(dated) if (dated := start or end) else first.utc_offset,
        citations=citations,
        knowledge=Knowledge(
            id=new_id(),
            scope_id=first.scope_id,
            state=State.PROPOSED,
            target=word(knowledge_pb2.Target, message.target),
            sensitivity=word(knowledge_pb2.Sensitivity, message.sensitivity),
            evidence=word(knowledge_pb2.Evidence, message.evidence),
            confidence=message.confidence,
            said_at=first.occurred_at,
            said_by=frozenset(source.speaker_id for source in support),
        ),
    )
