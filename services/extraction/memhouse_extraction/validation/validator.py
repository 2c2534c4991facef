"""Runs the rules in order, and derives what a model is not trusted to say."""

from dataclasses import replace

from memhouse_extraction.candidate import Candidate, Citation, Proposal
from memhouse_extraction.validation.assertion import not_asserted, quoted
from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.context import with_context
from memhouse_extraction.validation.durability import chatter, question, speech_act
from memhouse_extraction.validation.grounding import grounding
from memhouse_extraction.validation.machines import machine
from memhouse_extraction.validation.own_words import keeps_own_words, validate_own_words
from memhouse_extraction.validation.prose import first_person, opaque_key
from memhouse_extraction.validation.readability import is_readable, tidy, without_padding
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.reports import reported_claim
from memhouse_extraction.validation.spans import locate
from memhouse_extraction.validation.subject import resolve_subject
from memhouse_extraction.validation.valid_time import valid_time
from memhouse_extraction.window import Window

MAX_STATEMENT_LENGTH = 1000
MAX_SPAN_LENGTH = 8000

_CONFIDENCE = {"stated": 1.0, "implied": 0.8, "inferred": 0.6}
_INDIRECT_DISCOUNT = 0.75
_WORDING_RULES = (question, chatter, machine, first_person, opaque_key, speech_act)
_EVIDENCE_RULES = (quoted, grounding, not_asserted)


def validate(candidate: Candidate, window: Window) -> Proposal | Refusal:
    """The proposal that a candidate amounts to, or the first rule that it breaks."""
    if len(candidate.statement) > MAX_STATEMENT_LENGTH or len(candidate.span) > MAX_SPAN_LENGTH:
        return Refusal.TOO_LONG
    if not is_readable(tidy(candidate.statement)):
        return Refusal.UNREADABLE
    citations = locate(candidate, window)
    if isinstance(citations, Refusal):
        return citations
    if keeps_own_words(candidate, window):
        return validate_own_words(candidate, citations, window)
    statement = without_padding(candidate.statement)
    cited = [citation.turn for citation in citations]
    # Two people may type the same words, and each means themselves: every turn is judged alone.
    verdicts = [
        _judge_in_context(
            Claim.of(statement, citation.turn, citation.span, cited, window), candidate
        )
        for citation in reversed(citations)
        if citation.span
    ]
    proposals = [verdict for verdict in verdicts if isinstance(verdict, Proposal)]
    return _merge(proposals) if proposals else verdicts[0]


def _judge_in_context(claim: Claim, candidate: Candidate) -> Proposal | Refusal:
    if speech_act(claim) and (statement := reported_claim(claim)):
        source = claim.source
        claim = Claim.of(statement, source.turn, source.span, source.cited, claim.window)
    verdict = _judge(claim, candidate)
    if isinstance(verdict, Refusal) and (wider := with_context(claim, verdict)):
        return _judge(wider, candidate)
    return verdict


def _judge(claim: Claim, candidate: Candidate) -> Proposal | Refusal:
    for rule in _WORDING_RULES:
        if refusal := rule(claim):
            return refusal
    subject = resolve_subject(claim, candidate.subject)
    if isinstance(subject, Refusal):
        return subject
    for rule in _EVIDENCE_RULES:
        if refusal := rule(claim):
            return refusal
    dated = valid_time(claim, candidate)
    if isinstance(dated, Refusal):
        return dated
    source = claim.source
    direct = subject is not None and subject == claim.speaker
    return Proposal(
        statement=dated.statement,
        subject=subject,
        kind=dated.kind,
        evidence="direct" if direct else "indirect",
        confidence=round(
            _CONFIDENCE[candidate.confidence] * (1 if direct else _INDIRECT_DISCOUNT), 2
        ),
        sensitivity=candidate.sensitivity,
        target=candidate.target,
        relevant_from=dated.start,
        relevant_until=dated.end,
        citations=tuple(
            Citation(turn, source.span if turn is source.turn else None) for turn in source.cited
        ),
    )


def _merge(proposals: list[Proposal]) -> Proposal:
    """The best-evidenced proposal, supported by every turn that led to the same one."""
    best = max(proposals, key=lambda proposal: proposal.confidence)
    supporting = {
        citation.turn.id: citation
        for proposal in proposals
        if (proposal.subject, proposal.relevant_from) == (best.subject, best.relevant_from)
        for citation in proposal.citations
        if citation.span
    }
    return replace(best, citations=tuple(supporting.get(c.turn.id, c) for c in best.citations))
