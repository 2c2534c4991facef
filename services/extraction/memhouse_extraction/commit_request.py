"""Puts an extraction's result into a request for governance, the only writer of knowledge."""

from collections.abc import Sequence
from uuid import UUID

from memhouse.governance.v1 import change_pb2, explanation_pb2, knowledge_pb2
from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_extraction.candidate import Citation, Proposal
from memhouse_extraction.changes.comparison import Extracted
from memhouse_extraction.own_statement import OwnStatement, Replacement
from memhouse_extraction.result import ExtractionResult
from memhouse_rpc.wire_values import enum_number, format_time

PIPELINE_VERSION = "ingest-2"


def message_commit_request(
    message: Extracted, sibling_ids: Sequence[UUID], *, is_persons: bool
) -> pb.CommitExtractionRequest:
    request, result = commit_request(message.result), message.result
    request.replacements.extend(map(replacement_message, result.replacements))
    for statement, (start, end) in result.forgettings:
        request.forgettings.add(
            knowledge_id=str(statement.id), span=explanation_pb2.Span(start=start, end=end)
        )
    if is_persons and result.proposals:
        through = format_time(message.compared_through) or ""
        request.comparison.CopyFrom(
            change_pb2.Comparison(through=through, message_ids=map(str, sibling_ids))
        )
    return request


def replacement_message(replacement: Replacement) -> change_pb2.Replacement:
    return change_pb2.Replacement(earlier=_ref(replacement.earlier), later=_ref(replacement.later))


def _ref(statement: OwnStatement) -> change_pb2.StatementRef:
    if statement.id:
        return change_pb2.StatementRef(knowledge_id=str(statement.id))
    return change_pb2.StatementRef(message_id=str(statement.message_id), statement=statement.text)


def commit_request(result: ExtractionResult, offset: int = 0) -> pb.CommitExtractionRequest:
    """`offset` is where the anchor's text starts in its observation."""
    producer = result.producer._asdict() if result.producer else {}
    return pb.CommitExtractionRequest(
        proposals=[_proposal(proposal, offset) for proposal in result.proposals],
        producer=explanation_pb2.Producer(pipeline_version=PIPELINE_VERSION, **producer),
        refused=result.refused,
    )


def _proposal(proposal: Proposal, offset: int) -> pb.Proposal:
    if proposal.support is None:
        raise ValueError("A proposal must be verbatim or verified before it is stored.")
    return pb.Proposal(
        statement=proposal.statement,
        subject_id=str(proposal.subject.id) if proposal.subject else "",
        kind=enum_number(knowledge_pb2.Kind, proposal.kind),
        evidence=enum_number(knowledge_pb2.Evidence, proposal.evidence),
        confidence=proposal.confidence,
        sensitivity=enum_number(knowledge_pb2.Sensitivity, proposal.sensitivity),
        target=enum_number(knowledge_pb2.Target, proposal.target),
        relevant_from=proposal.relevant_from.isoformat() if proposal.relevant_from else "",
        relevant_until=proposal.relevant_until.isoformat() if proposal.relevant_until else "",
        citations=[_citation(citation, offset) for citation in proposal.citations],
        update_cue=proposal.cue or "",
        support=enum_number(knowledge_pb2.Support, proposal.support),
    )


def _citation(citation: Citation, offset: int) -> pb.Citation:
    found = citation.span
    span = explanation_pb2.Span(start=offset + found[0], end=offset + found[1]) if found else None
    return pb.Citation(observation_id=str(citation.turn.id), span=span)
