"""Splits a query into the words that it asks for."""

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

MOST_WORDS = 128

_HAN = regex.compile(r"\p{Han}")
_HANGUL = regex.compile(r"\p{Hangul}")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")
_PARTICLES = frozenset("的了是在我你他她它们有吗呢吧么什哪谁怎这那和也都就私何")
# A word, a hyphenated one, a year, or an amount.
_ORDINARY = regex.compile(
    r"[a-z]+(?:-[a-z]+)*|(?:19|20)\d\d|\$?\d{1,3}(?:[.:]\d\d?)?(?:%|[a-z]{1,2})?"
)
_KOREAN_QUESTION = regex.compile("어디|무엇|무슨|언제|누구|누가|어떻|어떤|뭐|왜")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    spellings: tuple[tuple[str, ...], ...]  # an item has the word if it has all the terms of one
    telling: bool = True  # a piece of a word is not: unrelated texts share those
    is_name: bool = False  # of a Peer
    is_date: bool = False
    is_family: bool = False  # of a code in the query. It marks the other codes, and adds no score.

    @property
    def terms(self) -> set[str]:
        return {term for spelling in self.spellings for term in spelling}

    @property
    def is_code(self) -> bool:
        """So particular that a text which has it is about the same thing."""
        return self.text.isascii() and len(self.text) > 2 and not _ORDINARY.fullmatch(self.text)


def words_in(query: str) -> list[Word]:
    plain, stems = folded(query), WordStemmer()
    written = words_of(plain)
    languages = languages_of(written)
    content = content_words(query, written)
    function_words = FUNCTION_WORDS[languages[0]].intersection(written)
    if languages != [ENGLISH] and (len(function_words) > 1 or not is_latin(query)):
        content = [word for word in content if word not in function_words] or content
    # With no function word, a query may be in any language.
    possible = set(LATIN_LANGUAGES).intersection(languages if function_words else LATIN_LANGUAGES)

    words = [Word(each[0], tuple((term,) for term in each)) for each in identifiers_of(plain)]
    families = filter(None, [identifier_pattern(word.text) for word in words if word.is_code])
    words += [Word("", ((family,),), telling=False, is_family=True) for family in families]
    for word in content:
        tagged = [stems.tagged_stem(word, each) for each in possible if is_stemmable(word)]
        words.append(Word(word, tuple((term,) for term in (stems.stem(word), *sorted(tagged)))))
    runs = unspaced_runs_of(plain)
    topical = [run for run in runs if not _KOREAN_QUESTION.match("".join(run))]
    words += [word for run in topical or runs for word in _pieces(run)]
    return list({word.spellings[0]: word for word in words}.values())[:MOST_WORDS]


def _pieces(run: list[str]) -> Iterator[Word]:
    """No dictionary is needed: a word's pairs of characters are pairs of any text that has it."""
    is_han = [bool(_HAN.match(each)) and each not in _PARTICLES for each in run]
    is_korean = bool(_HANGUL.match(run[0]))
    pieces = {}
    for at, pair in enumerate(bigrams_of(run)):
        if all(is_han[at : at + 2]) or (is_korean and at == 0):
            pieces[pair] = True
        elif not (_HAN.search(pair) or _HIRAGANA.fullmatch(pair) or is_korean):
            pieces[pair] = False
    for at, each in enumerate(run):
        if is_han[at]:
            pieces[each] = is_han[max(at - 1, 0) : at + 2].count(True) == 1
    if is_korean and len(run) < 3:  # a syllable, and maybe its particle
        pieces[run[0]] = len(run) == 1
    pieces = pieces or dict.fromkeys(bigrams_of(run) or run, len(run) == 1)
    return (Word(piece, ((piece,),), telling) for piece, telling in pieces.items())
