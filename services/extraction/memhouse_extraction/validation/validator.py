"""Runs the exact checks in order, and derives what a model is not trusted to say."""

from dataclasses import replace

from memhouse_extraction.candidate import Candidate, Citation, Proposal
from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.dates import dates
from memhouse_extraction.validation.document_dates import without_false_dates
from memhouse_extraction.validation.names import names
from memhouse_extraction.validation.numbers import numbers
from memhouse_extraction.validation.own_words import keeps_own_words, validate_own_words
from memhouse_extraction.validation.partial_negation import partial_negation
from memhouse_extraction.validation.readability import is_readable, tidy, without_padding
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.spans import locate
from memhouse_extraction.validation.subject import resolve_subject
from memhouse_extraction.validation.valid_time import valid_time
from memhouse_extraction.validation.verbatim import is_restatement, is_verbatim
from memhouse_extraction.validation.wording import forbidden_form
from memhouse_extraction.window import Window

MAX_STATEMENT_LENGTH = 1000
MAX_SPAN_LENGTH = 8000

_CONFIDENCE = {"stated": 1.0, "implied": 0.8, "inferred": 0.6}
_INDIRECT_DISCOUNT = 0.75
_SHORT_ANSWER_CHARS = 40


def validate(candidate: Candidate, window: Window, *, cautious: bool = True) -> Proposal | Refusal:
    """The proposal that a candidate amounts to, or the first check that it fails.

    A proposal that is not verbatim has no `support` yet. For `cautious`, see `is_verbatim`.
    """
    if len(candidate.statement) > MAX_STATEMENT_LENGTH or len(candidate.span) > MAX_SPAN_LENGTH:
        return Refusal.TOO_LONG
    if not is_readable(tidy(candidate.statement)):
        return Refusal.UNREADABLE
    citations = locate(candidate, window)
    if isinstance(citations, Refusal):
        return citations
    if keeps_own_words(candidate, window):
        return validate_own_words(candidate, citations, window, cautious=cautious)
    statement = without_padding(candidate.statement)
    # Two people may type the same words, and each means themselves: every turn is judged alone.
    claims = [
        Claim(statement, c.turn, c.span, tuple(o.turn for o in citations if o is not c), window)
        for c in reversed(citations)
        if c.span
    ]
    verdicts = [_judge(claim, candidate, cautious=cautious) for claim in claims]
    proposals = [verdict for verdict in verdicts if isinstance(verdict, Proposal)]
    return _merge(proposals) if proposals else verdicts[0]


def untraced(claim: Claim) -> Refusal | None:
    """The refusal for a date, a number or a name that the claim's sources cannot have given."""
    return dates(claim) or numbers(claim) or names(claim)


def _with_context(claim: Claim) -> Claim | Refusal:
    """Cite what models forget to: the question answered, and where a name or a date came from."""
    earlier = [turn for turn in claim.window.before(claim.turn) if turn.shown != ()]
    is_answer = len(claim.turn.text) <= _SHORT_ANSWER_CHARS and earlier and "?" in earlier[-1].text
    if is_answer and earlier[-1] not in claim.context:
        claim = replace(claim, context=(*claim.context, earlier[-1]))
    if not (refusal := untraced(claim)):
        return claim
    uncited = [turn for turn in reversed(earlier) if turn not in claim.context]
    wider = (replace(claim, context=(*claim.context, *added)) for added in (*zip(uncited), uncited))
    return next((each for each in wider if not untraced(each)), refusal)


def _judge(claim: Claim, candidate: Candidate, *, cautious: bool) -> Proposal | Refusal:
    if refusal := forbidden_form(claim) or partial_negation(claim):
        return refusal
    subject = resolve_subject(claim, candidate.subject)
    if isinstance(subject, Refusal):
        return subject
    verbatim = is_verbatim(claim.text, claim.turn, claim.span, claim.window, cautious=cautious)
    traced = claim if verbatim else _with_context(claim)
    if isinstance(traced, Refusal):
        return traced
    dated = valid_time(traced, candidate)
    if not isinstance(dated, Refusal):
        dated = without_false_dates(traced, dated)
    if isinstance(dated, Refusal):
        return dated
    direct = subject is not None and subject == claim.speaker
    confidence = _CONFIDENCE[candidate.confidence] * (1 if direct else _INDIRECT_DISCOUNT)
    cited = (t for t in claim.window.turns if t is claim.turn or t in traced.context)
    return Proposal(
        statement=dated.statement,
        subject=subject,
        kind=dated.kind,
        evidence="direct" if direct else "indirect",
        confidence=round(confidence, 2),
        sensitivity=candidate.sensitivity,
        target=candidate.target,
        relevant_from=dated.start,
        relevant_until=dated.end,
        citations=tuple(Citation(t, claim.span if t is claim.turn else None) for t in cited),
        support="verbatim" if verbatim else None,
        is_restatement=verbatim
        or (cautious and is_restatement(claim.text, claim.turn, claim.span, claim.window)),
    )


def _merge(proposals: list[Proposal]) -> Proposal:
    """The best-evidenced proposal. Another turn supports it too only if it says it verbatim."""
    best = max(proposals, key=lambda proposal: (proposal.confidence, bool(proposal.support)))
    supporting = {
        citation.turn.id: citation
        for proposal in proposals
        if (proposal.subject, proposal.relevant_from) == (best.subject, best.relevant_from)
        for citation in proposal.citations
        if citation.span and proposal.support
    }
    return replace(best, citations=tuple(supporting.get(c.turn.id, c) for c in best.citations))
