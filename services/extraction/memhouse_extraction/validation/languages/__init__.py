"""Tells which language's word classes apply to a word."""

from collections import Counter
from collections.abc import Mapping

import regex

from memhouse_extraction.validation.languages import latin, scripts
from memhouse_extraction.validation.languages.english import ENGLISH
from memhouse_extraction.validation.languages.language import Language

# English is first, and so wins a tie.
_LATIN = (
    ENGLISH,
    latin.GERMAN,
    latin.SPANISH,
    latin.FRENCH,
    latin.TURKISH,
    latin.ITALIAN,
    latin.PORTUGUESE,
    latin.DUTCH,
)
_BY_SCRIPT = {
    "Cyrillic": scripts.RUSSIAN,
    "Arabic": scripts.ARABIC,
    "Devanagari": scripts.HINDI,
    "Hangul": scripts.KOREAN,
    "Thai": scripts.THAI,
    "Hiragana": scripts.JAPANESE,
    "Katakana": scripts.JAPANESE,
    "Han": scripts.CHINESE,
}
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{name}}})" for name in _BY_SCRIPT))
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_LETTERS = regex.compile(r"\p{L}+")

ALL = (*_LATIN, *dict.fromkeys(_BY_SCRIPT.values()))


class Languages:
    """The languages of a text: one for each script, guessed where several share it."""

    def __init__(self, text: str) -> None:
        self.latin = _likeliest(text.lower())
        self._by_script: Mapping[str | None, Language] = {None: self.latin, **_BY_SCRIPT}
        if not text.isascii() and _KANA.search(text):
            self._by_script = {**self._by_script, "Han": scripts.JAPANESE}

    def of(self, word: str) -> Language:
        script = None if word.isascii() else _SCRIPT.match(word)
        return self._by_script[script.lastgroup if script else None]


def _likeliest(text: str) -> Language:
    words = Counter(_LETTERS.findall(text))

    def votes(language: Language) -> int:
        known = sum(words[word] for word in words.keys() & language.roles.keys())
        return known + sum(letter in text for letter in language.letters)

    return max(_LATIN, key=votes)
