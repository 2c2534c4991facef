"""Turns text into the terms that keyword search matches."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from uuid import UUID

import regex
import Stemmer

MAX_TERM_CHARS = 64

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_WORD = regex.compile(rf"({_UNSPACED}+)|([[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+)", regex.V1)
_ACCENT = regex.compile("[\u0300-\u036f]")

_STOP_WORDS = """
    a about am an and any are as at be been being but by could d did do does for from had has have
    he her hers him his how i if in into is it its ll m me my of on or our re s she should so t
    than that the their them then there these they this those to us ve was we were what when where
    which who whom whose why with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def folded(text: str) -> str:
    """Without case, accents or width. `folded_in_sql` must give the same."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).lower().replace("ß", "ss").replace("ς", "σ")


def folded_in_sql(column: str) -> str:
    bare = rf"regexp_replace(normalize({column}, NFKD), '[\u0300-\u036f]', '', 'g')"
    lowered = f"lower(normalize({bare}, NFC) COLLATE pg_c_utf8)"
    return (
        f"CASE WHEN octet_length({column}) = length({column}) "
        f"THEN lower({column} COLLATE pg_c_utf8) "
        f"ELSE replace(replace({lowered}, 'ß', 'ss'), 'ς', 'σ') END"
    )


def _words(text: str) -> Iterator[str]:
    """A script without spaces gives each character and each pair of them."""
    for unspaced, word in _WORD.findall(folded(text)):
        if word:
            yield word[:MAX_TERM_CHARS]
        yield from unspaced
        yield from (unspaced[at : at + 2] for at in range(len(unspaced) - 1))


def _stems(words: Iterable[str]) -> list[str]:
    # A stemmer is not thread-safe, and its cache would keep users' words after an erasure.
    return list(Stemmer.Stemmer("english", 0).stemWords(words))


def terms_of(text: str) -> Counter[str]:
    return Counter(_stems(word for word in _words(text) if word not in STOP_WORDS))


class Posting(NamedTuple):
    term: str
    item_id: UUID
    frequency: int
    item_length: int


def postings_of(texts: Mapping[UUID, str]) -> list[Posting]:
    postings = []
    for item_id, text in texts.items():
        terms = terms_of(text)
        length = terms.total()
        postings += [Posting(term, item_id, count, length) for term, count in terms.items()]
    return postings


def fragments_of(query: str) -> list[str]:
    """Strings one of which a folded text holds if it has one of the query's terms.

    A stem's last letter may be the stemmer's own, as in "happi".
    """
    words = {word for word in _words(query) if word not in STOP_WORDS}
    stems = {stem[:-1] if len(stem) > 3 else stem for stem in _stems(words)}
    return sorted(stems | {word for word in words if not word.startswith(tuple(stems))})
