"""Chooses the parts of a long message that a model is sent, and renders messages for a prompt."""

import re
from collections.abc import Sequence
from dataclasses import replace

import regex

from memhouse_dates.vocabulary import SHORT_WEEKDAYS, WEEKDAYS, any_of, ascii_words
from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.window import Span, Turn

OPENING_CHARS = 300  # where a message says what it is: a paste, a story, a translation
ENDING_CHARS = 900  # where a reply asks its question
MIN_PASSAGE_CHARS = 200

_WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKDAY_WORDS = {*WEEKDAYS, *SHORT_WEEKDAYS, "week", "weekend"}
_NEEDS_THE_WEEKDAY = regex.compile(rf"(?i){any_of(_WEEKDAY_WORDS)}")
_TYPOGRAPHY = re.compile("[‘’“”–—…\U0001f300-\U0001faff]")  # and emoji: none is part of a word
_BREAKS = [regex.compile(mark) for mark in (r"\n\s*\n", r"[.!?]\s|[\n。！？]", r"\s")]


def showing(turn: Turn, spans: Sequence[Span]) -> Turn:
    """The turn with only these parts shown. They may overlap, and reach past its ends."""
    if turn.shown is None and (0, len(turn.text)) in spans:
        return turn
    merged: list[Span] = []
    for start, end in sorted((max(0, start), min(end, len(turn.text))) for start, end in spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    shown = None if merged == [(0, len(turn.text))] else tuple(merged)
    return turn if shown == turn.shown else replace(turn, shown=shown)


def ends_of(turn: Turn) -> list[Span]:
    """What is shown of a turn that is only context."""
    if len(turn.text) <= OPENING_CHARS + ENDING_CHARS:
        return [(0, len(turn.text))]
    return [(0, OPENING_CHARS), (len(turn.text) - ENDING_CHARS, len(turn.text))]


def halves(text: str, passage: Span) -> list[Span]:
    """Cut a passage near its middle, between paragraphs or sentences. Empty if it is short."""
    start, end = passage
    if end - start < 2 * MIN_PASSAGE_CHARS:
        return []
    middle, leeway = (start + end) // 2, (end - start) // 5
    for pattern in _BREAKS:
        if cuts := [m.end() for m in pattern.finditer(text, middle - leeway, middle + leeway)]:
            middle = min(cuts, key=lambda cut: abs(cut - (start + end) // 2))
            break
    return [(start, middle), (middle, end)]


def _needs_the_weekday(text: str) -> bool:
    """Models often get the weekday of a date wrong."""
    if not text.isascii():
        text = _TYPOGRAPHY.sub(" ", text)
    if text.isascii() and _WEEKDAY_WORDS.isdisjoint(ascii_words(text)):
        return False
    return _NEEDS_THE_WEEKDAY.search(text) is not None


def message_json(turn: Turn) -> dict[str, object]:
    text = turn.excerpt
    weekday = {"weekday": _WEEKDAY_NAMES[turn.at.weekday()]} if _needs_the_weekday(text) else {}
    return {
        "id": turn.alias,
        "speaker": turn.speaker and turn.speaker.key,
        "name": turn.speaker and turn.speaker.name,
        "role": turn.role,
        "at": turn.at.isoformat(timespec="seconds"),
        **weekday,
        "text": text,
    }


def known_json(statement: OwnStatement) -> dict[str, object]:
    return {"id": statement.alias, "text": statement.text, "said": str(statement.said_at.date())}
