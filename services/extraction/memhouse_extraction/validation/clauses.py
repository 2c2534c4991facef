"""Marks each word with its sentence, its clause, and whether it is denied."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter

import regex

from memhouse_extraction.validation.languages import Languages
from memhouse_extraction.validation.languages.language import NEGATORS, Role
from memhouse_extraction.validation.words import Word, split

_SENTENCE_END = regex.compile(r"[.!?…]\W*\s|[\n。！？؟।]")
_CLAUSE_END = regex.compile(r"[,;:()–—、，；：،]|\s-|-\s")
_ASKS = regex.compile(r"[^\w\n]{0,5}[?？؟]")
_INTERJECTION = regex.compile(r"(?i)no (?:i|im|we|my|our|it['’]?s|he|she|they)\b(?![/-])")
_ABBREVIATIONS = frozenset({"dr", "mr", "mrs", "ms", "st", "prof", "vs", "approx"})
_CLAUSE_OPENERS = frozenset({Role.JOINT, Role.CONDITION})
_TWO_WORD_DENIALS = frozenset({("rather", "than"), ("instead", "of")})
_IDIOM_REACH = 40


def read(text: str, languages: Languages, start: int = 0, end: int | None = None) -> list[Word]:
    """The words of a stretch of text, marked."""
    words = split(text, languages, start, end)
    _number(words, text)
    for clause in clauses(words):
        _mark_denied(clause, text)
    return words


def clauses(words: list[Word]) -> Iterator[list[Word]]:
    return (list(clause) for _, clause in groupby(words, attrgetter("clause")))


def sentences(words: list[Word]) -> Iterator[list[Word]]:
    return (list(sentence) for _, sentence in groupby(words, attrgetter("sentence")))


def asks(text: str, last: Word) -> bool:
    """Whether the sentence that ends in this word is a question."""
    return bool(_ASKS.match(text, last.end))


def _number(words: list[Word], text: str) -> None:
    for previous, word in pairwise(words):
        gap = text[previous.end : word.start]
        ends = gap != " " and previous.text not in _ABBREVIATIONS and _ends_sentence(gap)
        if previous.english == "wish" and word.text == "to":
            previous.role = Role.FUNCTION  # "who wish to resign" supposes nothing
        breaks = ends or word.role in _CLAUSE_OPENERS or (gap != " " and _CLAUSE_END.search(gap))
        if (previous.text, word.text) in _TWO_WORD_DENIALS:
            word.role = Role.DENIES_REST
        word.position = previous.position + 1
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
        denying &= word.english != "mind"  # "I don't mind rain" denies no rain
    # "Dairy I can't have" denies what came before.
    fronted = denying and clause[0].role is not Role.ME and any(w.role is Role.ME for w in clause)
    if whole or (fronted and not any(word.weight for word in clause if word.negated)):
        for word in clause:
            word.negated = True


def _is_idiom(negator: Word, text: str) -> bool:
    if text.startswith("-", negator.end) and negator.text != "not":
        return True  # a no-brainer
    if _INTERJECTION.match(text, negator.start) and negator.english:
        return True
    ahead = text[negator.start : negator.start + _IDIOM_REACH].lower().replace("’", "'")
    return bool(negator.language.idioms and negator.language.idioms.match(ahead))
