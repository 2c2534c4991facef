"""Finds where a text names a person."""

from collections.abc import Iterable
from typing import NamedTuple

import regex

from memhouse_extraction.validation.words import SPACED_LETTER, UNSPACED, folded
from memhouse_extraction.window import Peer

_TITLES = frozenset({"dr", "mr", "mrs", "ms", "prof", "sir", "the"})
_FAMILY_NAME_FIRST = regex.compile(r"[\p{Han}\p{Hangul}]{3,4}")
_HAS_NO_SPACES = regex.compile(f"[{UNSPACED}]")
_REST_OF_WORD = regex.compile(rf"(?V1){SPACED_LETTER}*")
_INSIDE_A_WORD = regex.compile(rf"(?V1)(?<={SPACED_LETTER})")
_MAX_CASE_ENDING = 3  # letters, as in "Annie" for the Polish "Anna"


class Mention(NamedTuple):
    """A Peer, and where their name stands."""

    peer: Peer
    start: int
    end: int


def _is_unspaced(name: str) -> bool:
    return not name.isascii() and _HAS_NO_SPACES.search(name) is not None


def name_forms(name: str) -> list[str]:
    """The ways to call somebody of this name, longest first: in full, or by a part of it."""
    parts = name.split()
    first = next((n for n, part in enumerate(parts) if folded(part).strip(".") not in _TITLES), 0)
    forms = {name, " ".join(parts[first:]), *parts[first : first + 1]}
    if first:
        forms.add(" ".join([*parts[:first], parts[-1]]))  # Dr. Smith
    if _is_unspaced(name):
        forms |= {"".join(parts), *parts}
        if _FAMILY_NAME_FIRST.fullmatch(name):
            forms |= {name[:2], name[-2:]}
    return sorted(filter(str.strip, forms), key=len, reverse=True)


def mentions(text: str, peers: Iterable[Peer], *, inflected: bool) -> list[Mention]:
    """Mentions in order. Of namesakes, the fuller name or the earlier Peer is meant.

    With `inflected`, a name may have a case ending.
    """
    found = [
        Mention(peer, start, end)
        for peer in peers
        for form in name_forms(peer.name or "")
        for start, end in _places(text, form, inflected=inflected)
    ]
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda each: (each.start, -each.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def _places(text: str, name: str, *, inflected: bool) -> Iterable[tuple[int, int]]:
    if _is_unspaced(name):
        return ((start, start + len(name)) for start in _offsets(text, name))
    stem = name.rstrip("aаяйьς") if inflected and len(name) > _MAX_CASE_ENDING else name
    words = _words_opening(text, stem, _MAX_CASE_ENDING * inflected)
    # "will" is not Will.
    return (word for word in words if not (name[0].isupper() and text[word[0]].islower()))


def whole_words(text: str, word: str) -> list[int]:
    """Where a word stands in a text by itself, in any case."""
    return [start for start, _ in _words_opening(text, word, 0)]


def _words_opening(text: str, stem: str, max_ending: int) -> Iterable[tuple[int, int]]:
    for start in _offsets(text, stem):
        ending = _REST_OF_WORD.match(text, start + len(stem))
        if ending and len(ending[0]) <= max_ending and not _INSIDE_A_WORD.match(text, start):
            yield start, ending.end()


def _offsets(text: str, part: str) -> Iterable[int]:
    """In any case. İ is the one letter that would grow in lower case, and shift the offsets."""
    text, part = (each.replace("İ", "i").replace("’", "'").lower() for each in (text, part))
    start = text.find(part) if part else -1
    while start >= 0:
        yield start
        start = text.find(part, start + 1)
