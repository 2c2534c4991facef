"""Reads a run's proposals, and holds them to the sources that the run may cite."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import governance_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.knowledge.statement import Knowledge, identity
from memhouse_governance.knowledge.states import State
from memhouse_rpc.wire_values import enum_word, offset_seconds, parse_id, parse_time
from memhouse_store.ids import new_id
from memhouse_store.legacy import Row

Span = tuple[int, int]
# Each has scope_id, role, occurred_at, utc_offset, speaker_id, document_id and uploader_id; the
# owner_id of its session or document; and whether it was said in a shared scope.
Sources = Mapping[UUID, Row]


@dataclass(frozen=True, slots=True)
class Proposal:
    identity: bytes
    statement: str
    relevant_from: datetime | None
    relevant_until: datetime | None
    utc_offset: int
    citations: Mapping[UUID, Span | None]
    document_id: UUID | None
    producer: Producer
    source_owner_id: UUID | None  # whose its conversation or its document is
    in_shared_scope: bool
    knowledge: Knowledge  # as it would stand with this support alone


def read_proposals(request: pb.CommitExtractionRequest, sources: Sources) -> list[Proposal]:
    return [_proposal(message, request.producer, sources) for message in request.proposals]


def _proposal(message: pb.Proposal, producer: Producer, sources: Sources) -> Proposal:
    citations = {
        parse_id(c.observation_id, "source"): (c.span.start, c.span.end)
        if c.HasField("span")
        else None
        for c in message.citations
    }
    if not sources.keys() >= citations.keys():
        raise InvalidArgument("A proposal cites a source that its run may not.", "proposals")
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
        relevant_from=start,
        relevant_until=end,
        utc_offset=offset_seconds(dated) if (dated := start or end) else first.utc_offset,
        citations=citations,
        document_id=first.document_id,
        producer=producer,
        source_owner_id=first.owner_id,
        in_shared_scope=all(source.shared for source in support),
        knowledge=Knowledge(
            id=new_id(),
            scope_id=first.scope_id,
            subject_id=subject_id,
            kind=enum_word(knowledge_pb2.Kind, message.kind),
            state=State.PROPOSED,
            target=enum_word(knowledge_pb2.Target, message.target),
            sensitivity=enum_word(knowledge_pb2.Sensitivity, message.sensitivity),
            evidence=enum_word(knowledge_pb2.Evidence, message.evidence),
            confidence=message.confidence,
            said_at=first.occurred_at,
            last_said_at=max(source.occurred_at for source in support),
            said_by=frozenset(source.speaker_id for source in support if source.speaker_id),
            document_ids=frozenset(filter(None, [first.document_id])),
            uploaded_by=frozenset(filter(None, [first.uploader_id])),
        ),
    )
