"""Marks each word with its sentence, its clause, and whether it is denied or only supposed."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

import regex

from memhouse_extraction.validation.languages import Languages
from memhouse_extraction.validation.languages.english import AUXILIARIES, QUESTION_WORDS
from memhouse_extraction.validation.languages.language import FIRST_PERSON, NEGATORS, Role
from memhouse_extraction.validation.words import Word, split

_SENTENCE_END = regex.compile(r"[.!?…]\W*\s|[\n。！？؟।]")
_CLAUSE_END = regex.compile(r"[,;:()–—、，；：،]|\s-|-\s")
_ASKS = regex.compile(r"[^\w\n]{0,5}[?？؟]")
_ABBREVIATIONS = frozenset({"dr", "mr", "mrs", "ms", "st", "prof", "vs", "approx"})
_CLAUSE_OPENERS = frozenset({Role.JOINT, Role.CONDITION})
_OPEN_A_QUESTION = AUXILIARIES | QUESTION_WORDS
_IDIOM_REACH = 40


def read(text: str, languages: Languages, start: int = 0, end: int | None = None) -> list[Word]:
    """The words of a stretch of text, marked."""
    words = split(text, languages, start, end)
    _number(words, text)
    for clause in clauses(words):
        _mark_denied(clause, text)
    for _, sentence in groupby(words, attrgetter("sentence")):
        _mark_supposed(list(sentence), text)
    return words


def clauses(words: list[Word]) -> Iterator[list[Word]]:
    return (list(clause) for _, clause in groupby(words, attrgetter("clause")))


def asks(text: str, last: Word) -> bool:
    """Whether the sentence that ends in this word is a question."""
    return bool(_ASKS.match(text, last.end))


def _number(words: list[Word], text: str) -> None:
    for previous, word in zip(words, words[1:], strict=False):
        gap = text[previous.end : word.start]
        ends = gap != " " and previous.text not in _ABBREVIATIONS and _ends_sentence(gap)
        breaks = ends or word.role in _CLAUSE_OPENERS or (gap != " " and _CLAUSE_END.search(gap))
        word.sentence = previous.sentence + ends
        word.clause = previous.clause + bool(breaks)


def _ends_sentence(gap: str) -> bool:
    # Only the edges are searched, or a long row of dots would cost its square.
    return bool(_SENTENCE_END.search(gap if len(gap) < 16 else gap[:8] + gap[-8:]))


def _mark_denied(clause: list[Word], text: str) -> None:
    denying = whole = False
    for word in clause:
        if word.role in NEGATORS and _is_idiom(word, text):
            word.role = Role.FUNCTION
        form = word.language.negative_form
        whole |= word.role is Role.DENIES_CLAUSE or bool(form and form.search(word.text))
        denying |= word.role is Role.DENIES_REST
        word.negated = denying
    if whole:
        for word in clause:
            word.negated = True


def _is_idiom(negator: Word, text: str) -> bool:
    if text.startswith("-", negator.end) and negator.text != "not":
        return True  # a no-brainer
    ahead = text[negator.start : negator.start + _IDIOM_REACH].lower().replace("’", "'")
    return bool(negator.language.idioms and negator.language.idioms.match(ahead))


def _mark_supposed(sentence: list[Word], text: str) -> None:
    parts = list(clauses(sentence))
    conditional = any(part[0].role is Role.CONDITION for part in parts)
    if conditional:
        for part in parts:
            would = any(
                text[word.start : word.end].endswith(("would", "'d", "’d")) for word in part
            )
            if would or part[0].role is Role.CONDITION:
                for word in part:
                    word.mood = "supposed"
    if asks(text, sentence[-1]):
        # "Ana lives in Porto, right?" states its first clause.
        opening = next((n for n, part in enumerate(parts) if part[0].text in _OPEN_A_QUESTION), -1)
        for part in parts[opening:]:
            _mark_asked(part)


def _mark_asked(clause: list[Word]) -> None:
    """A question takes some things for granted: "a vet for my dog", "did you know I moved"."""
    previous = ""
    for word in clause:
        if word.role in FIRST_PERSON and (word.role is Role.MY or previous not in AUXILIARIES):
            return
        word.mood = "supposed"
        previous = word.text
