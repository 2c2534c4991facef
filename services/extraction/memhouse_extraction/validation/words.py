"""Splits a text into words, and tells English from other languages."""

import unicodedata

import regex

from memhouse_dates.vocabulary import ascii_words
from memhouse_store.combining_marks import limit_combining_marks
from memhouse_store.number_marks import separate_number_marks

ANY_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
MONTH_NAMES = ANY_MONTH.split("|")

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}"  # words run on, or take particles
SPACED_LETTER = rf"[[\p{{L}}\p{{M}}\d_]--[{UNSPACED}]]"

_WORD = regex.compile(r"[\p{L}\p{M}\d]+")
# A letter of another script, or an accented word that is no name.
_NOT_ENGLISH = regex.compile(r"(?V1)[\p{L}--\p{Latin}]|\b(?=\p{Ll})\w*?[\p{L}--\p{ASCII}]")


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


ENGLISH_FUNCTION_WORDS = listed(
    """i im ive my we our you your he she his her it its they their the this that and but or not
    is are was were be been have has had does did can of to for from with at by about just what how
    there these those each every all any some"""
)
# The commonest words of the other languages in the Latin script that are not English words too.
_FOREIGN_FUNCTION_WORDS = listed(
    """ich und ist nicht ein eine einen der das wir mein meine habe bin mit bei seit für auf nach
    von zu sich auch keine yo el los las una que del por para pero soy tengo estoy mi mis es y de la
    en un se al con je j le les des du et est une pas nous mon ma mes suis dans avec pour au chez il
    elle sono ho che di della eu não uma meu minha em ik het een niet mijn jag och är nie jest się
    bir ve saya dan yang"""
)


def folded(text: str) -> str:
    """In lower case, and without accents."""
    if text.isascii():
        return text.lower()
    prepared = separate_number_marks(limit_combining_marks(text))
    decomposed = unicodedata.normalize("NFKD", prepared.casefold())
    return "".join(char for char in decomposed if not unicodedata.combining(char))


def words_of(text: str) -> list[str]:
    return ascii_words(text) if text.isascii() else list(_WORD.findall(text.lower()))


def is_english(text: str) -> bool:
    """True unless the text has more signs of another language than of English."""
    words = words_of(text)
    foreign = sum(map(_FOREIGN_FUNCTION_WORDS.__contains__, words))
    foreign += 0 if text.isascii() else len(_NOT_ENGLISH.findall(text))
    return not foreign or foreign <= sum(map(ENGLISH_FUNCTION_WORDS.__contains__, words))
