"""Splits a text into words, in scripts with and without spaces."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import regex
import Stemmer

from memhouse_dates.numerals import NUMBER_WORDS
from memhouse_extraction.validation.languages import ALL, Languages, scripts
from memhouse_extraction.validation.languages.english import ENGLISH
from memhouse_extraction.validation.languages.language import Language, Role
from memhouse_store.combining_marks import limit_combining_marks

Mood = Literal["asserted", "borrowed", "supposed", "intended"]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}"
UNSPACED = regex.compile(f"[{_UNSPACED}]")
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"(?V1)\d+(?:[.,]\d+|[ \u00a0\u202f]\d{{3}}(?!\d))*|{_LETTER}+(?:['’]{_LETTER}+)?"
    rf"|(?P<run>[[{_UNSPACED}]&&[\p{{L}}\p{{M}}\p{{Nl}}]]+)"
)
_ELISION = regex.compile(r"(?i)(?:[cdjlmnst]|qu)['’](?=\p{L})")
_ELIDING = frozenset({"fr", "it"})
_NUMBERS: dict[str, dict[str, int]]
_NUMBERS = {language.code: {} for language in ALL} | NUMBER_WORDS | {"ja": NUMBER_WORDS["zh"]}
# A stemmer's cache would keep users' words in memory after an erasure.
_STEMMERS = {language: Stemmer.Stemmer(language.stemmer, 0) for language in ALL if language.stemmer}
_KOREAN_PARTICLE = regex.compile(
    "(?<=.)(?:에서|에게|으로|입니다|이에요|예요|이다|[은는이가을를에의도와과로])$"
)
_ARABIC_PREFIX = regex.compile("^و?(?:[بلك]?ال|[أاتين])(?=...)")
_WEIGHTS = {Role.CONTENT: 1.0, Role.NUMBER: 1.0, Role.LIGHT: 0.3}


@dataclass(slots=True, eq=False)
class Word:
    """A word. The fields after `weight` describe its place in the sentence, and are set later."""

    text: str  # in lower case, without a clitic such as 's
    key: str  # what its inflected forms share
    start: int
    end: int
    capital: bool
    language: Language
    role: Role
    weight: float  # how much of a claim it carries
    position: int = 0
    sentence: int = 0
    clause: int = 0
    negated: bool = False
    mood: Mood = "asserted"
    doer: "Word | None" = None  # the person whom its clause tells of

    @property
    def is_person(self) -> bool:
        """Whether it is a word such as "sister" or "boss"."""
        return self.text in self.language.people or self.key in self.language.people

    @property
    def is_third_person(self) -> bool:
        return self.text in self.language.third_person

    @property
    def english(self) -> str:
        """Its text, for an English list. German "was" and Spanish "he" must match none."""
        return self.text if self.language is ENGLISH else ""

    @property
    def number(self) -> int | None:
        """The value of a number that is spelled out."""
        return _NUMBERS[self.language.code].get(self.text)


def split(text: str, languages: Languages, start: int = 0, end: int | None = None) -> list[Word]:
    words: list[Word] = []
    for match in _WORD.finditer(text, start, end):
        first, last = match.span()
        language = languages.of(match[0])
        if match.lastgroup:
            words += _split_run(text, first, last, languages.of(match[0][-1]))
            continue
        if language.code in _ELIDING and (elided := _ELISION.match(text, first)):
            words.append(_word(text, first, elided.end() - 1, language))
            first = elided.end()
        words.append(_word(text, first, last, language))
    return words


def english_keys(words: str) -> frozenset[str]:
    """The keys of some English words, for matching them in any inflection."""
    return frozenset(_word(word, 0, len(word), ENGLISH).key for word in words.split())


def preceding(word: Word, words: list[Word], most: int = 12) -> list[Word]:
    """The few words before one in its clause. There are none if it is from another text."""
    if word.position >= len(words) or words[word.position] is not word:
        return []
    before = words[max(0, word.position - most) : word.position]
    return [other for other in before if other.clause == word.clause]


def _word(text: str, start: int, end: int, language: Language) -> Word:
    written = text[start:end]
    if not written.isascii():
        written = unicodedata.normalize("NFKC", limit_combining_marks(written))
        written = written.replace("’", "'").replace("İ", "I")
    lowered = written.lower()
    if language is ENGLISH and lowered.endswith("n't"):
        lowered = "not"
    elif written == "US":
        lowered = "usa"
    elif "'" in lowered:
        head, _, tail = lowered.partition("'")
        lowered = head if len(head) > 1 or (language is ENGLISH and len(tail) < 3) else head + tail
    role = language.roles.get(lowered) or _open_role(lowered, language)
    weight = _WEIGHTS.get(role, 0.0)
    key = _key(lowered, language) if weight or language.negative_form else lowered
    return Word(lowered, key, start, end, written[0].isupper(), language, role, weight)


def _open_role(word: str, language: Language) -> Role:
    if word[0].isdecimal() or word in _NUMBERS[language.code]:
        return Role.NUMBER
    if (
        language is scripts.KOREAN
        and word.endswith(("다", "요"))
        and not _KOREAN_PARTICLE.search(word)
    ):
        return Role.LIGHT  # a verb, whose stem changes with politeness
    if language is scripts.JAPANESE and "ぁ" <= word[0] <= "ゖ":
        return Role.LIGHT if len(word) > 2 else Role.FUNCTION  # an ending, as a rule
    return Role.CONTENT


def _key(word: str, language: Language) -> str:
    if language is scripts.KOREAN:
        return _KOREAN_PARTICLE.sub("", word)
    if language is scripts.ARABIC:
        word = _ARABIC_PREFIX.sub("", word)  # the first letter of a verb marks its person
    stemmer = _STEMMERS.get(language)
    return stemmer.stemWord(language.lemmas.get(word, word)) or word if stemmer else word


def _piece_pattern(language: Language) -> regex.Pattern[str]:
    listed = [*language.roles, *language.people, *_NUMBERS[language.code]]
    known = "|".join(sorted(listed, key=len, reverse=True))
    return regex.compile(
        rf"{known}|[\p{{Katakana}}ー]+|(?:(?!{known})\p{{Hiragana}})+|[เ-ไ]?.\p{{M}}*[ะาำ]?"
    )


_PIECES = {
    language: _piece_pattern(language)
    for language in (scripts.CHINESE, scripts.JAPANESE, scripts.THAI)
}


def _split_run(text: str, start: int, end: int, language: Language) -> Iterator[Word]:
    """Without a dictionary, the pieces are listed words, Han characters and Thai letter groups."""
    language = language if language in _PIECES else scripts.JAPANESE
    previous = None
    for piece in _PIECES[language].finditer(text, start, end):
        word = _word(text, *piece.span(), language)
        is_letter = language is scripts.THAI and word.role is Role.CONTENT
        if is_letter and previous:
            word.key = previous.text + word.text  # one Thai letter would match anywhere
        previous = word if is_letter else None
        yield word
