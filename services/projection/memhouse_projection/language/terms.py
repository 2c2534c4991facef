"""Turns text into the terms that keyword search matches."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import regex

from memhouse_projection.language.folding import folded
from memhouse_projection.language.languages import (
    ENGLISH,
    FUNCTION_WORDS,
    LATIN_LANGUAGES,
    Stems,
    is_latin,
    languages_of,
)

MAX_TERM_CHARS = 64
STOP_WORDS = FUNCTION_WORDS[ENGLISH]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_LETTERS = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}--\ufe0f]*+"
_WORD = regex.compile(_LETTERS, regex.V1)
_RUN = regex.compile(f"{_UNSPACED}+")
_GRAPHEME = regex.compile(r"\X")
# INV-2041, a@b.org and v1.2; C++ and C#; #ops, --force, .NET and $5; -> and &&; an emoji.
_CODE = regex.compile(
    rf"{_LETTERS}(?:(?:[-_./:@+=&\\]{{1,3}}{_LETTERS})++|(?:\+\+?|[#%])(?!\w)|(*SKIP)(*FAIL))"
    rf"|(?<![^\s(\"'`])(?:(?:--|[#@$€£.])(?=({_LETTERS}))|[-<>=&|:!?*+~^%]{{2,3}}(?![^\s)\"'`]))"
    r"|[\p{So}--█\ufffd]",
    regex.V1,
)
_NOT_ALPHANUMERIC = regex.compile(r"[\W_]")
_NUMBER = regex.compile(r"\d+")
_ACRONYM = regex.compile(r"\b[A-Z]{2,3}\b")


def words_of(folded_text: str) -> list[str]:
    """Those of scripts that are written with spaces."""
    return [word[:MAX_TERM_CHARS] for word in _WORD.findall(folded_text)]


def runs_of(folded_text: str) -> list[list[str]]:
    """The characters of each stretch of a script that is written without spaces."""
    runs = [] if folded_text.isascii() else _RUN.findall(folded_text)
    return [[each[:MAX_TERM_CHARS] for each in _GRAPHEME.findall(run)] for run in runs]


def pairs_of(run: list[str]) -> list[str]:
    return [first + second for first, second in pairwise(run)]


def codes_of(folded_text: str) -> Iterator[list[str]]:
    """The spellings of each word whose punctuation is part of it. INV-2041 is also inv2041."""
    for match in _CODE.finditer(folded_text):
        code = (match[0] + (match[1] or ""))[:MAX_TERM_CHARS]
        joined = _NOT_ALPHANUMERIC.sub("", code)
        is_joinable = code[0].isalpha() and code[-1].isalnum()
        yield [code, Stems().of(joined)] if is_joinable else [code]


def family_of(code: str) -> str | None:
    """What INV-2041 shares with INV-2042, and an address with the others of its domain."""
    if "@" in code[1:]:
        return code[code.rindex("@") :] + " *"
    family = _NUMBER.sub("*", code)
    return family + " *" if family != code and any(map(str.isalpha, code)) else None


def content_words(text: str, words: list[str]) -> list[str]:
    """IT, US and WHO are no stop words, unless the whole text is in capitals."""
    acronyms = set() if text.isupper() and len(words) > 1 else set(_ACRONYM.findall(text))
    return [word for word in words if word not in STOP_WORDS or word.upper() in acronyms]


def terms_of(text: str) -> tuple[Counter[str], int]:
    """Return them with the text's length, in which a word counts once however it is spelt."""
    plain, stems = folded(text), Stems()
    words = words_of(plain)
    content = content_words(text, words)
    terms = Counter(map(stems.of, content))
    for language in set(languages_of(words)).intersection(LATIN_LANGUAGES):
        own = (w for w in content if w not in FUNCTION_WORDS[language] and is_inflected(w))
        terms.update(stems.tagged(word, language) for word in own)
    for spellings in codes_of(plain):
        terms.update(filter(None, [*spellings, family_of(spellings[0])]))
    runs = runs_of(plain)
    for run in runs:
        terms.update([*run, *pairs_of(run)])
    return terms, max(len(content) + sum(map(len, runs)), 1)


def is_inflected(word: str) -> bool:
    return len(word) > 2 and word.isalpha() and is_latin(word)


def is_english(text: str) -> bool:
    """Or it does not show that it is anything else."""
    written = words_of(folded(text))
    language = languages_of(written)[0]
    is_other = language != ENGLISH and len(FUNCTION_WORDS[language].intersection(written)) > 1
    return bool(written) and is_latin(text) and not is_other
