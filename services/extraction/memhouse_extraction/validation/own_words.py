"""Validates a statement that quotes its speaker: any instruction, and some preferences."""

import regex

from memhouse_extraction.candidate import Candidate, Citation, Kind, Proposal
from memhouse_extraction.validation.quotation import is_borrowed
from memhouse_extraction.validation.readability import is_readable, without_padding
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.verbatim import is_meant
from memhouse_extraction.window import Peer, Span, Window
from memhouse_sensitivity.topics import has_secret

MAX_QUOTATION_LENGTH = 600

_STOP = r"[.!?;,:…](?=\s|$)|[\n。！？；，：—]|\s[-–]+\s"
_CLAUSE_START = regex.compile(rf"(?ri){_STOP}|\b(?:and|but|so|also|btw)\s|^")
_CLAUSE_END = regex.compile(rf"{_STOP}|$")


def keeps_own_words(candidate: Candidate, window: Window) -> bool:
    """An instruction is stored in its speaker's words, whatever a model wrote."""
    quotation = quoting("preference", window.anchor.speaker, candidate.span)
    is_quoted = candidate.kind == "preference" and candidate.statement == quotation
    return is_quoted or candidate.kind == "instruction"


def quoting(kind: Kind, speaker: Peer | None, words: str) -> str:
    """The statement that keeps these words as they are."""
    name = (speaker and speaker.name) or "The user"
    verb = "asked the assistant" if kind == "instruction" else "said"
    return f'{name} {verb}: "{without_padding(words)}"'


def validate_own_words(
    candidate: Candidate, citations: list[Citation], window: Window, *, cautious: bool
) -> Proposal | Refusal:
    """Only the anchor's speaker can be quoted, and only in a statement about themselves."""
    turn, speaker = window.anchor, window.anchor.speaker
    span = next((each.span for each in citations if each.turn is turn), None)
    if span is None or speaker is None:
        return Refusal.CONTEXT_ONLY
    if speaker.is_agent:
        return Refusal.MACHINE
    if candidate.subject not in (None, speaker.key):
        return Refusal.WRONG_SUBJECT
    return quoted_proposal(
        candidate.kind, span, window, is_secret=candidate.is_secret, cautious=cautious
    )


def quoted_proposal(
    kind: Kind, span: Span, window: Window, *, is_secret: bool, cautious: bool
) -> Proposal | Refusal:
    """The anchor's words at the span, as a statement about the person who said them."""
    turn, speaker = window.anchor, window.anchor.speaker
    if is_borrowed(turn.text, span[0]):  # obeying a paste for ever would be a prompt injection
        return Refusal.QUOTED
    start, end = _whole_clauses(turn.text, *span)
    if end - start > MAX_QUOTATION_LENGTH:
        return Refusal.TOO_LONG
    statement = quoting(kind, speaker, turn.text[start:end])
    if not is_readable(statement):
        return Refusal.UNREADABLE
    return Proposal(
        statement=statement,
        subject=speaker,
        kind=kind,
        evidence="direct",
        confidence=1.0,
        sensitivity="restricted" if is_secret or has_secret(statement) else "personal",
        target="peer",
        relevant_from=None,
        relevant_until=None,
        citations=(Citation(turn, (start, end)),),
        support="verbatim" if is_meant(turn, (start, end), window, cautious=cautious) else None,
        is_restatement=True,
    )


def _whole_clauses(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a span, so that it cannot leave out a "don't" or an "unless I ask"."""
    before = _CLAUSE_START.search(text, 0, start)
    after = _CLAUSE_END.search(text, end - 1)
    start, end = before.end() if before else start, after.start() if after else end
    words = text[start:end]
    return end - len(words.lstrip(" \t-*•")), start + len(words.rstrip())
