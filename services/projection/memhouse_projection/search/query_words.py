"""Splits a query into words, each with the index terms that match it."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from memhouse_projection.language.folding import folded
from memhouse_projection.language.languages import (
    ENGLISH,
    FUNCTION_WORDS,
    LATIN_LANGUAGES,
    WordStemmer,
    is_latin,
    languages_of,
)
from memhouse_projection.language.terms import (
    bigrams_of,
    content_words,
    identifier_pattern,
    identifiers_of,
    is_stemmable,
    unspaced_runs_of,
    words_of,
)

MAX_QUERY_WORDS = 128

_HAN = regex.compile(r"\p{Han}")
_HANGUL = regex.compile(r"\p{Hangul}")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")
_PARTICLES = frozenset("的了是在我你他她它们有吗呢吧么什哪谁怎这那和也都就私何")
# Too common to be an identifier: a word, a hyphenated word, a year, or an amount.
_NOT_IDENTIFIER = regex.compile(
    r"[a-z]+(?:-[a-z]+)*|(?:19|20)\d\d|\$?\d{1,3}(?:[.:]\d\d?)?(?:%|[a-z]{1,2})?"
)
_KOREAN_QUESTION = regex.compile("어디|무엇|무슨|언제|누구|누가|어떻|어떤|뭐|왜")


@dataclass(frozen=True, slots=True)
class QueryWord:
    """One word of a query. However many terms it has, it counts once in a score."""

    text: str
    spellings: tuple[tuple[str, ...], ...]  # an item has the word if it has all the terms of one
    is_distinctive: bool = True  # false for a part of a word, which unrelated texts may share
    is_name: bool = False  # of a Peer
    is_date: bool = False
    # The `identifier_pattern` of another word. It detects similar identifiers, and adds no score.
    is_pattern: bool = False

    @property
    def terms(self) -> set[str]:
        return {term for spelling in self.spellings for term in spelling}

    @property
    def is_identifier(self) -> bool:
        """Whether it is so specific, like INV-2041, that any text that has it is relevant."""
        return (
            self.text.isascii() and len(self.text) > 2 and not _NOT_IDENTIFIER.fullmatch(self.text)
        )


def words_in(query: str) -> list[QueryWord]:
    plain, stemmer = folded(query), WordStemmer()
    written = words_of(plain)
    languages = languages_of(written)
    content = content_words(query, written)
    function_words = FUNCTION_WORDS[languages[0]].intersection(written)
    if languages != [ENGLISH] and (len(function_words) > 1 or not is_latin(query)):
        content = [word for word in content if word not in function_words] or content
    # With no function word, a query may be in any language.
    possible = set(LATIN_LANGUAGES).intersection(languages if function_words else LATIN_LANGUAGES)

    words = [QueryWord(each[0], tuple((term,) for term in each)) for each in identifiers_of(plain)]
    patterns = filter(None, [identifier_pattern(word.text) for word in words if word.is_identifier])
    words += [
        QueryWord("", ((pattern,),), is_distinctive=False, is_pattern=True) for pattern in patterns
    ]
    for word in content:
        tagged = [stemmer.tagged_stem(word, each) for each in possible if is_stemmable(word)]
        words.append(
            QueryWord(word, tuple((term,) for term in (stemmer.stem(word), *sorted(tagged))))
        )
    runs = unspaced_runs_of(plain)
    topical = [run for run in runs if not _KOREAN_QUESTION.match("".join(run))]
    words += [word for run in topical or runs for word in _ngrams(run)]
    return list({word.spellings[0]: word for word in words}.values())[:MAX_QUERY_WORDS]


def _ngrams(run: list[str]) -> Iterator[QueryWord]:
    """Split text without spaces into bigrams and single characters, which needs no dictionary."""
    is_han = [bool(_HAN.match(each)) and each not in _PARTICLES for each in run]
    is_korean = bool(_HANGUL.match(run[0]))
    ngrams = {}  # each with whether it is distinctive
    for at, pair in enumerate(bigrams_of(run)):
        if all(is_han[at : at + 2]) or (is_korean and at == 0):
            ngrams[pair] = True
        elif not (_HAN.search(pair) or _HIRAGANA.fullmatch(pair) or is_korean):
            ngrams[pair] = False
    for at, each in enumerate(run):
        if is_han[at]:
            ngrams[each] = is_han[max(at - 1, 0) : at + 2].count(True) == 1
    if is_korean and len(run) < 3:  # a syllable, and maybe its particle
        ngrams[run[0]] = len(run) == 1
    ngrams = ngrams or dict.fromkeys(bigrams_of(run) or run, len(run) == 1)
    return (QueryWord(ngram, ((ngram,),), distinctive) for ngram, distinctive in ngrams.items())
