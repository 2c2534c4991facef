"""Detects an echo: a sentence that repeats a statement, in all of its words or in enough."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

STEM_LETTERS = 5
# By mask reason, the fraction of a statement's words that a sentence needs to count as an echo.
# A redaction is meant to leave nothing, so its threshold is the lowest.
ECHO_THRESHOLDS = {"redacted": 1 / 3, "secret": 0.6, "disputed": 0.6}

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
WORD = regex.compile(rf"{_UNSPACED}|[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]+", regex.V1)
_SENTENCE = regex.compile(r"\S(?:[^\n.!?。！？]++|[.!?]++(?=\S))*+[.!?。！？]*+")
# An amount is the same however it is written: 140k, 140,000 or 140000.
_DIGIT_GROUP = regex.compile(r"(?<=\d),(?=\d{3}\b)")
_THOUSANDS = regex.compile(r"(?<=\b\d{1,3})[kK]\b")
_YEAR = regex.compile(r"(?:19|20)\d\d")
# These occur in sentences on any topic, so they are no sign of an echo.
_FUNCTION_WORDS = """about after all also and any are been before being both but called can could
    did does doesn don each for from get gets goes going got had has have her here hers him his how
    into isn its just keep keeps like likes more most much named not now off one only other others
    our out over own said she should since some still such take takes than that the their them then
    there these they this those too use used uses very want wants was were what when where which
    while who why will with would you your"""
_STOP_WORDS = frozenset(_FUNCTION_WORDS.split())

Span = tuple[int, int]


def stems_of(text: str) -> frozenset[str]:
    """A word with a digit stays whole. Any other is cut, so "allergy" matches "allergic"."""
    stems = set()
    for word in WORD.findall(_THOUSANDS.sub("000", _DIGIT_GROUP.sub("", text))):
        lower = word.casefold()
        if not word.isalpha():
            stems.update([] if _YEAR.fullmatch(word) else [lower])
        elif lower not in _STOP_WORDS and (
            len(word) > 2 or not word.isascii() or word[1:].isupper()
        ):
            stems.add((lower.removesuffix("s") if len(lower) > 3 else lower)[:STEM_LETTERS])
    return frozenset(stems)


def sentences_of(text: str) -> Iterator[tuple[Span, frozenset[str]]]:
    """The span and the stems of each sentence."""
    return ((found.span(), stems_of(found[0])) for found in _SENTENCE.finditer(text))


@dataclass(frozen=True, slots=True)
class EchoPattern:
    """The word stems that would give a statement away.

    People's names are left out, because an assistant's replies address them by name anyway.
    """

    stems: frozenset[str]
    codes: frozenset[str]  # such as a password or a phone number: one alone is an echo
    threshold: float

    @classmethod
    def of(cls, statement: str, names: Iterable[str], reason: str) -> "EchoPattern":
        stems = stems_of(statement) - stems_of(" ".join(names))
        codes = frozenset(s for s in stems if len(s) > 3 and any(map(str.isdigit, s)))
        # If a secret's value is a code, words such as "the wifi password" do not reveal it.
        return cls(codes if codes and reason == "secret" else stems, codes, ECHO_THRESHOLDS[reason])

    def overlaps(self, stems: frozenset[str]) -> bool:
        """A looser test, for the reply to the statement's own turn and the heading above it."""
        return not self.stems.isdisjoint(stems)

    def is_echoed_by(self, stems: frozenset[str], threshold: float | None = None) -> bool:
        common = self.stems & stems
        enough = len(common) >= (threshold or self.threshold) * len(self.stems)
        return bool(common) and (enough or not self.codes.isdisjoint(common))
