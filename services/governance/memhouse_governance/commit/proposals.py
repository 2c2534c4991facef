"""Parses the proposals in a request, and checks that each cites only sources that it may."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import governance_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.knowledge.identity import shared_identity
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import State
from memhouse_governance.masking.echo import Span
from memhouse_rpc.wire_values import enum_word, offset_seconds, parse_id, parse_time
from memhouse_store.ids import new_id

MAX_PROPOSALS_PER_GROUP = 200


@dataclass(slots=True)
class Source:
    """A message or a document version that a proposal may cite."""

    scope_id: UUID
    scope_path: str
    role: str
    occurred_at: datetime
    utc_offset: int
    speaker_id: UUID | None
    document_id: UUID | None
    uploader_id: UUID | None
    owner_id: UUID | None  # the owner of its session or its document
    shared: bool  # it was said in a shared scope


Sources = Mapping[UUID, Source]


@dataclass(frozen=True, slots=True)
class Proposal:
    """A statement that extraction proposes, with the sources that it cites."""

    identity: bytes
    statement: str
    relevant_from: datetime | None
    relevant_until: datetime | None
    utc_offset: int
    update_cue: str | None
    citations: Mapping[UUID, Span | None]  # a source without a span is only context
    document_id: UUID | None
    producer: Producer
    source_owner_id: UUID | None  # the owner of the session or the document that it is from
    in_shared_scope: bool
    knowledge: Knowledge  # the statement as it would be with no other support


def group_share(request: pb.CommitExtractionRequest) -> float:
    """The fraction of a group commit that these proposals fill."""
    return (1 + len(request.proposals)) / MAX_PROPOSALS_PER_GROUP


def parse_proposals(request: pb.CommitExtractionRequest, sources: Sources) -> list[Proposal]:
    return [_parse_proposal(message, request.producer, sources) for message in request.proposals]


def _parse_proposal(message: pb.Proposal, producer: Producer, sources: Sources) -> Proposal:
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
        identity=shared_identity(first.scope_id, subject_id, message.statement, (start, end)),
        statement=message.statement,
        relevant_from=start,
        relevant_until=end,
        utc_offset=offset_seconds(dated) if (dated := start or end) else first.utc_offset,
        update_cue=message.update_cue or None,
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
            support=enum_word(knowledge_pb2.Support, message.support, "unchecked"),
            confidence=message.confidence,
            said_at=first.occurred_at,
            last_said_at=max(source.occurred_at for source in support),
            said_by=frozenset(source.speaker_id for source in support if source.speaker_id),
            document_ids=frozenset(filter(None, [first.document_id])),
            uploaded_by=frozenset(filter(None, [first.uploader_id])),
        ),
    )
