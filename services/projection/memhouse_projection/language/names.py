"""Finds the names in a text by their capitals, and the other names that the text gives them."""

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
_NO_NAMES = STOP_WORDS | {*MONTHS, *WEEKDAYS} | {"hey", "hi", "hello", "thanks", "dear", "ok", "oh"}

_QUOTE = "[\"“”'‘’]?"
_SAME = regex.compile(
    rf"{_QUOTE}[ ,(]{{1,3}}(?:who |which )?(?:(?:is|was|are|has been) )?(?:(?:also|better|now) )?"
    r"(?:known as|aka|a\.k\.a\.?|go(?:es)? by|nicknamed|code-?named|short for|stands for"
    r"|(?<=[,(] ?|\b(?:is|was|are|also|now) )called"
    r"|formerly(?: known as| called)?|renamed(?: to)?|an alias (?:of|for)|another name for"
    r"|auch bekannt als|genannt|alias|dite?|conocid[oa] como)"
    rf" (?:the )?{_QUOTE}|['’]s (?:nickname|codename|alias) is {_QUOTE}"
    rf"|[^.!?]{{0,40}}\bcalls? (?:him|her|it|them) {_QUOTE}",
    regex.IGNORECASE,
)
_OWN = regex.compile(
    rf"(?<=\b(?:calls? me|I go by|my (?:nickname|handle|alias) is|I(?: a|['’])m known as)"
    rf" {_QUOTE})",
    regex.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Name:
    words: str  # folded, with one space between each two
    start: int
    end: int
    certain: bool  # else it may owe its capital to opening a sentence

    @property
    def initials(self) -> str:
        return "".join(word[0] for word in self.words.split() if word not in STOP_WORDS)


def names_in(text: str) -> list[Name]:
    names = []
    for match in _NAME.finditer(text):
        start, end = match.span()
        first = _FIRST_WORD.match(text, start, end)
        if first and folded(first[0].split()[0]) in _NO_NAMES:
            start = first.end()
        written = text[start:end]
        words = words_of(folded(written))
        key = " ".join(words)
        is_acronym = len(written) > 1 and written.isupper()
        if not words or len(words) > MAX_NAME_WORDS or len(key) > MAX_NAME_CHARS:
            continue
        if key not in _NO_NAMES or (is_acronym and key != "ok"):
            certain = is_acronym or len(words) > 1 or bool(_MID_SENTENCE.match(text, start))
            names.append(Name(key, start, end, certain))
    return names


def aliases_in(text: str, names: list[Name]) -> Iterator[tuple[str, str]]:
    """Pairs of a name and what a search for it should find too."""
    for first, second in pairwise(names):
        in_brackets = text[first.end : second.start] == " (" and text.startswith(")", second.end)
        abbreviates = first.initials == second.words or second.initials == first.words
        if _SAME.fullmatch(text, first.end, second.start) or (in_brackets and abbreviates):
            yield from ((first.words, second.words), (second.words, first.words))


def own_names_in(text: str, names: list[Name]) -> list[str]:
    """Those that the speaker gives themselves."""
    return [name.words for name in names if _OWN.match(text, name.start)]
