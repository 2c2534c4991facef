"""Tells which language's word classes apply to a word."""

from collections import Counter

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
    latin.POLISH,
    latin.SWEDISH,
    latin.INDONESIAN,
    latin.VIETNAMESE,
)
_BY_SCRIPT = {
    "Cyrillic": scripts.RUSSIAN,
    "Arabic": scripts.ARABIC,
    "Hebrew": scripts.HEBREW,
    "Greek": scripts.GREEK,
    "Devanagari": scripts.HINDI,
    "Hangul": scripts.KOREAN,
    "Thai": scripts.THAI,
    "Hiragana": scripts.JAPANESE,
    "Katakana": scripts.JAPANESE,
    "Han": scripts.CHINESE,
}
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{name}}})" for name in _BY_SCRIPT))
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_PERSIAN_LETTER = regex.compile("[پچژگکی]")
_LETTERS = regex.compile(r"\p{L}+")

_OWNERS = {
    word: [owner for owner in _LATIN if word in owner.roles]
    for language in _LATIN
    for word in language.roles
}

ALL = (*_LATIN, *dict.fromkeys(_BY_SCRIPT.values()), scripts.PERSIAN)


class Languages:
    """The languages of a text: one for each script, guessed where several share it."""

    def __init__(self, text: str) -> None:
        self.latin = _likeliest(text.lower())
        self._by_script = dict(_BY_SCRIPT)
        if not text.isascii() and _KANA.search(text):
            self._by_script["Han"] = scripts.JAPANESE
        if not text.isascii() and _PERSIAN_LETTER.search(text):
            self._by_script["Arabic"] = scripts.PERSIAN

    def of(self, word: str) -> Language:
        script = None if word.isascii() else _SCRIPT.match(word)
        return self._by_script[str(script.lastgroup)] if script else self.latin


def _likeliest(text: str) -> Language:
    votes = Counter(owner for word in _LETTERS.findall(text) for owner in _OWNERS.get(word, ()))
    if not text.isascii():
        votes.update(each for each in _LATIN for letter in each.letters if letter in text)
    return max(_LATIN, key=votes.__getitem__)
