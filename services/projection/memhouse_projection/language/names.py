"""Finds proper names in a text by their capitals, and the aliases that the text states."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import regex

from memhouse_dates.vocabulary import MONTHS, WEEKDAYS
from memhouse_projection.language.folding import folded
from memhouse_projection.language.terms import STOP_WORDS, words_of

MAX_NAME_WORDS = 6
MAX_NAME_CHARS = 100

_CAPITALISED = r"\b\p{Lu}[\p{L}\p{N}\p{M}]*+(?:-[\p{L}\p{N}]++)*+"
_NAME = regex.compile(rf"{_CAPITALISED}(?: (?:of |for |de |van |von |& )?{_CAPITALISED})*+")
_MID_SENTENCE = regex.compile(r"(?<=[\p{L}\p{N},;] [\"“'‘]?|\()")
_FIRST_WORD = regex.compile(r"\S+ (?:\p{Ll}+ |& )?")
_NOT_NAMES = (
    STOP_WORDS | {*MONTHS, *WEEKDAYS} | {"hey", "hi", "hello", "thanks", "dear", "ok", "oh"}
)

_QUOTE = "[\"“”'‘’]?"
_ALIAS_PHRASE = regex.compile(
    rf"{_QUOTE}[ ,(]{{1,3}}(?:who |which )?(?:(?:is|was|are|has been) )?(?:(?:also|better|now) )?"
    r"(?:known as|aka|a\.k\.a\.?|go(?:es)? by|nicknamed|code-?named|short for|stands for"
    r"|(?<=[,(] ?|\b(?:is|was|are|also|now) )called"
    r"|formerly(?: known as| called)?|renamed(?: to)?|an alias (?:of|for)|another name for"
    r"|auch bekannt als|genannt|alias|dite?|conocid[oa] como)"
    rf" (?:the )?{_QUOTE}|['’]s (?:nickname|codename|alias) is {_QUOTE}"
    rf"|[^.!?]{{0,40}}\bcalls? (?:him|her|it|them) {_QUOTE}",
    regex.IGNORECASE,
)
_SPEAKER_ALIAS_PHRASE = regex.compile(
    rf"(?<=\b(?:calls? me|I go by|my (?:nickname|handle|alias) is|I(?: a|['’])m known as)"
    rf" {_QUOTE})",
    regex.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Name:
    """A run of capitalised words, and its span in the text."""

    words: str  # folded, and joined by single spaces
    start: int
    end: int
    certain: bool  # false if it may be capitalised only because it starts a sentence

    @property
    def initials(self) -> str:
        return "".join(word[0] for word in self.words.split() if word not in STOP_WORDS)


def names_in(text: str) -> list[Name]:
    names = []
    for match in _NAME.finditer(text):
        start, end = match.span()
        first = _FIRST_WORD.match(text, start, end)
        if first and folded(first[0].split()[0]) in _NOT_NAMES:
            start = first.end()
        written = text[start:end]
        words = words_of(folded(written))
        key = " ".join(words)
        is_acronym = len(written) > 1 and written.isupper()
        if not words or len(words) > MAX_NAME_WORDS or len(key) > MAX_NAME_CHARS:
            continue
        if key not in _NOT_NAMES or (is_acronym and key != "ok"):
            certain = is_acronym or len(words) > 1 or bool(_MID_SENTENCE.match(text, start))
            names.append(Name(key, start, end, certain))
    return names


def aliases_in(text: str, names: list[Name]) -> Iterator[tuple[str, str]]:
    """Pairs of a name and its alias, in both directions, as from "Robert, known as Bob"."""
    for first, second in pairwise(names):
        in_brackets = text[first.end : second.start] == " (" and text.startswith(")", second.end)
        abbreviates = first.initials == second.words or second.initials == first.words
        if _ALIAS_PHRASE.fullmatch(text, first.end, second.start) or (in_brackets and abbreviates):
            yield from ((first.words, second.words), (second.words, first.words))


def speaker_aliases_in(text: str, names: list[Name]) -> list[str]:
    """The names that the speaker gives themselves, as in "call me Bob"."""
    return [name.words for name in names if _SPEAKER_ALIAS_PHRASE.match(text, name.start)]
