"""Runs the rules in order, and derives what a model is not trusted to say."""

from memhouse_extraction.candidate import Candidate, Citation, Proposal
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.window import Window

_CONFIDENCE = {"stated": 1.0, "implied": 0.8, "inferred": 0.6}
_INDIRECT_DISCOUNT = 0.75


def validate(candidate: Candidate, window: Window) -> Proposal | Refusal:
    """The proposal that a candidate amounts to, or the first rule that it breaks."""
    cited = [turn for turn in window.turns if turn.alias in candidate.source_ids]
    if not cited or len(cited) != len(set(candidate.source_ids)):
        return Refusal.UNKNOWN_SOURCE
    citations = []
    for turn in cited:
        start = turn.text.find(candidate.span) if candidate.span and turn.role == "user" else -1
        citations.append(
            Citation(turn, (start, start + len(candidate.span)) if start >= 0 else None)
        )
    speakers = [citation.turn.speaker for citation in citations if citation.span]
    if not speakers:
        return Refusal.SPAN_NOT_FOUND
    subject = next((peer for peer in window.subjects if peer.key == candidate.subject), None)
    if subject is None and candidate.subject is not None:
        return Refusal.UNKNOWN_SUBJECT
    direct = subject is not None and subject in speakers
    return Proposal(
        statement=candidate.statement,
        subject=subject,
        kind=candidate.kind,
        evidence="direct" if direct else "indirect",
        confidence=_CONFIDENCE[candidate.confidence] * (1 if direct else _INDIRECT_DISCOUNT),
        sensitivity=candidate.sensitivity,
        target=candidate.target,
        relevant_from=None,
        relevant_until=None,
        citations=tuple(citations),
    )
