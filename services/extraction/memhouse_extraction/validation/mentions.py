"""Finds where a text names a person."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import regex

from memhouse_extraction.validation.languages.language import Role
from memhouse_extraction.validation.words import UNSPACED, Word
from memhouse_extraction.window import Peer

_PART = regex.compile(r"[\p{L}\p{M}]+(?:['’][\p{L}\p{M}]+)?|\d+")
_TITLES = frozenset({"dr", "mr", "mrs", "ms", "prof", "sir", "the"})
_FAMILY_NAME_FIRST = regex.compile(r"[\p{Han}\p{Hangul}]{3,4}")
_DROPPED_ENDINGS = {"ru": "аяйь", "pl": "a", "el": "ς"}
_CASE_ENDINGS = {"de": 1, "sv": 1, "ru": 2, "pl": 3, "el": 1, "ko": 3}


@dataclass(frozen=True, slots=True)
class Mention:
    """A Peer, and the words that name them."""

    peer: Peer
    words: tuple[Word, ...]


def mentions(text: str, words: list[Word], peers: Iterable[Peer]) -> list[Mention]:
    """Mentions by full or first name, in order. Of namesakes, the fuller or earlier is meant."""
    found = [Mention(peer, run) for peer in peers for run in _runs(text, words, peer.name or "")]
    found.sort(key=lambda mention: (mention.words[0].start, -len(mention.words)))
    kept: list[Mention] = []
    for mention in found:
        if not kept or mention.words[0].start >= kept[-1].words[-1].end:
            kept.append(mention)
    return kept


def _runs(text: str, words: list[Word], name: str) -> list[tuple[Word, ...]]:
    parts = _PART.findall(unicodedata.normalize("NFKC", name).replace("İ", "I"))
    if not parts:
        return []
    short = [name[:2], name[-2:]] if _FAMILY_NAME_FIRST.fullmatch(name) else []
    if UNSPACED.search(name):
        return [run for form in {name, *parts, *short} for run in _unspaced(text, words, form)]
    folded = [part.lower().replace("’", "").replace("'", "") for part in parts]
    first = next((n for n, part in enumerate(folded) if part not in _TITLES), 0)
    forms = [folded, folded[first:]] if first else [folded]
    if first and len(folded) > first + 1:
        forms.append([*folded[:first], folded[-1]])  # Dr. Smith
    runs = []
    for form in (*forms, *([part] for part in short)):
        opening = form[0][:2]
        for index, word in enumerate(words):
            if opening in word.text[:3] and _is_form_of(word, form[0]):
                runs.append(_extend(words[index : index + len(form)], form))
    return [run for run in runs if len(run) > 1 or run[0].text not in _TITLES]


def _extend(words: list[Word], parts: list[str]) -> tuple[Word, ...]:
    rest = [
        word for word, part in zip(words[1:], parts[1:], strict=False) if word.text[:3] == part[:3]
    ]
    return (words[0], *rest)


def _is_form_of(word: Word, name: str) -> bool:
    if not word.capital and word.role is not Role.CONTENT:
        return False  # "will" and "may" are not Will and May
    if word.text == name:
        return True
    if word.language.code in ("ar", "he"):
        return word.text[1:] == name  # after an attached preposition
    stem = name.rstrip(_DROPPED_ENDINGS.get(word.language.code, ""))
    ending = len(word.text) - len(stem)
    return word.text.startswith(stem) and ending <= _CASE_ENDINGS.get(word.language.code, 0)


def _unspaced(text: str, words: list[Word], name: str) -> list[tuple[Word, ...]]:
    runs = []
    start = text.find(name, words[0].start, words[-1].end) if words else -1
    while start >= 0:
        end = start + len(name)
        runs.append(tuple(word for word in words if word.start < end and start < word.end))
        start = text.find(name, end, words[-1].end)
    return [run for run in runs if run]
