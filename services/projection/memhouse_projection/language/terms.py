"""Turns text into the terms that keyword search matches."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import regex

from memhouse_dates.vocabulary import ascii_words
from memhouse_projection.language.folding import folded
from memhouse_projection.language.languages import (
    ENGLISH,
    FUNCTION_WORDS,
    LATIN_LANGUAGES,
    WordStemmer,
    is_latin,
    languages_of,
    non_ascii,
)

MAX_TERM_CHARS = 64
STOP_WORDS = FUNCTION_WORDS[ENGLISH]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_LETTERS = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}--\ufe0f]*+"
_WORD = regex.compile(_LETTERS, regex.V1)
_WORD_CHARACTER = regex.compile(r"[\p{L}\p{N}\p{M}]")
_UNSPACED_RUN = regex.compile(f"{_UNSPACED}+")
_GRAPHEME = regex.compile(r"\X")
# INV-2041, a@b.org and v1.2; C++ and C#; #ops, --force, .NET and $5; -> and &&; an emoji.
_IDENTIFIER = regex.compile(
    rf"{_LETTERS}(?:(?:[-_./:@+=&\\]{{1,3}}{_LETTERS})++|(?:\+\+?|[#%])(?!\w)|(*SKIP)(*FAIL))"
    rf"|(?<![^\s(\"'`])(?:(?:--|[#@$€£.])(?=({_LETTERS}))|[-<>=&|:!?*+~^%]{{2,3}}(?![^\s)\"'`]))"
    r"|[\p{So}--█\ufffd]",
    regex.V1,
)
_NOT_ALPHANUMERIC = regex.compile(r"[\W_]")
_NUMBER = regex.compile(r"\d+")
_ACRONYM = regex.compile(r"\b[A-Z]{2,3}\b")
_TWO_CAPITALS = re.compile("[A-Z][A-Z]")


def words_of(folded_text: str) -> list[str]:
    """The words in scripts that are written with spaces."""
    is_ascii = folded_text.isascii() or not _WORD_CHARACTER.search(non_ascii(folded_text))
    words = ascii_words(folded_text) if is_ascii else _WORD.findall(folded_text)
    return [word[:MAX_TERM_CHARS] for word in words]


def lower_case_words_of(text: str) -> list[str]:
    """The words that the text has without a capital, folded."""
    return [folded(word)[:MAX_TERM_CHARS] for word in _WORD.findall(text) if word.islower()]


def unspaced_runs_of(folded_text: str) -> list[list[str]]:
    """The characters of each stretch of a script that is written without spaces."""
    if folded_text.isascii() or not _UNSPACED_RUN.search(non_ascii(folded_text)):
        return []
    runs = _UNSPACED_RUN.findall(folded_text)
    return [[each[:MAX_TERM_CHARS] for each in _GRAPHEME.findall(run)] for run in runs]


def bigrams_of(run: list[str]) -> list[str]:
    return [first + second for first, second in pairwise(run)]


def identifiers_of(folded_text: str) -> Iterator[list[str]]:
    """The spellings of each token whose punctuation matters: INV-2041 is also inv2041."""
    # The pattern is slow, so it is spared the plain words.
    tokens = [each for each in folded_text.split(" ") if not each.rstrip(",.:;?!").isalnum()]
    for match in _IDENTIFIER.finditer(" ".join(tokens)):
        identifier = (match[0] + (match[1] or ""))[:MAX_TERM_CHARS]
        joined = _NOT_ALPHANUMERIC.sub("", identifier)
        is_joinable = identifier[0].isalpha() and identifier[-1].isalnum()
        yield [identifier, WordStemmer().stem(joined)] if is_joinable else [identifier]


def identifier_pattern(identifier: str) -> str | None:
    """A term that INV-2041 shares with INV-2042, or an email address with its whole domain."""
    if "@" in identifier[1:]:
        return identifier[identifier.rindex("@") :] + " *"
    pattern = _NUMBER.sub("*", identifier)
    return pattern + " *" if pattern != identifier and any(map(str.isalpha, identifier)) else None


def content_words(text: str, words: list[str]) -> list[str]:
    """Drop stop words. IT, US and WHO stay, unless the whole text is in capitals."""
    dropped = STOP_WORDS
    if _TWO_CAPITALS.search(text) and not (text.isupper() and len(words) > 1):
        dropped = STOP_WORDS.difference(map(str.lower, _ACRONYM.findall(text)))
    return [word for word in words if word not in dropped]


def length_of(text: str) -> int:
    """The length that `terms_of` gives, without the cost of the terms."""
    plain = folded(text)
    return _length(content_words(text, words_of(plain)), unspaced_runs_of(plain))


def _length(content: list[str], runs: list[list[str]]) -> int:
    return max(len(content) + sum(map(len, runs)), 1)


def terms_of(text: str) -> tuple[Counter[str], int]:
    """Return each term's frequency, and the text's length in words for BM25.

    A word adds one to the length, however many terms it gives.
    """
    plain, stemmer = folded(text), WordStemmer()
    words = words_of(plain)
    content = content_words(text, words)
    terms = Counter(stemmer.stem_all(content))
    for language in set(languages_of(words)).intersection(LATIN_LANGUAGES):
        stemmable = (w for w in content if w not in FUNCTION_WORDS[language] and is_stemmable(w))
        terms.update(stemmer.tagged_stem(word, language) for word in stemmable)
    for spellings in identifiers_of(plain):
        for term in filter(None, [*spellings, identifier_pattern(spellings[0])]):
            terms[term] += 1
    runs = unspaced_runs_of(plain)
    for run in runs:
        terms.update([*run, *bigrams_of(run)])
    return terms, _length(content, runs)


def located_terms(text: str) -> Iterator[tuple[int, int, set[str]]]:
    """The start and the end of each word, identifier and n-gram as written, with its terms."""
    stemmer = WordStemmer()
    languages = set(languages_of(words_of(folded(text)))).intersection(LATIN_LANGUAGES)
    for match in _WORD.finditer(text):
        words = content_words(match[0], words_of(folded(match[0])))
        stemmable = filter(is_stemmable, words)
        tagged = {stemmer.tagged_stem(word, each) for word in stemmable for each in languages}
        yield match.start(), match.end(), tagged.union(map(stemmer.stem, words))
    for match in _IDENTIFIER.finditer(text):
        identifier = match[0] + (match[1] or "")
        spellings = next(identifiers_of(folded(identifier)), [])
        yield match.start(), match.start() + len(identifier), set(spellings)
    for run in _UNSPACED_RUN.finditer(text):
        edges = [run.start(), *(each.end() for each in _GRAPHEME.finditer(text, *run.span()))]
        for start, end in [*pairwise(edges), *zip(edges, edges[2:], strict=False)]:
            yield start, end, {folded(text[start:end])}


def is_stemmable(word: str) -> bool:
    return len(word) > 2 and word.isalpha() and is_latin(word)


def is_english(text: str) -> bool:
    """True for a text in the Latin script, unless its function words show another language."""
    written = words_of(folded(text))
    language = languages_of(written)[0]
    is_other = language != ENGLISH and len(FUNCTION_WORDS[language].intersection(written)) > 1
    return bool(written) and is_latin(text) and not is_other
