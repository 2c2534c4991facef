"""Tells which language's word classes apply to a word."""

import regex

from memhouse_extraction.validation.languages import latin, scripts
from memhouse_extraction.validation.languages.english import ENGLISH
from memhouse_extraction.validation.languages.language import FIRST_PERSON, Language, Role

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
# The ending of "men's" or "Ankara'da" is no word, unlike the start of "l'eau".
_LETTERS = regex.compile(r"(?<!\p{L}['’]?)\p{L}+|(?<=\b(?i:[cdjlmnst]|qu)['’])\p{L}+")
_NAME = regex.compile(
    r"(?<=[\p{L}\d,] )(?:\p{Lu}\p{L}++(?: \p{Ll}{2,3}(?= \p{Lu}\p{L}))?)|(?<!\p{L})\p{L}(?=-?\d)"
)

_KNOWN = {"I"}.union(*(language.roles for language in _LATIN))
# The votes of a word. English starts with one, so a lone "car" or "war" makes no text foreign.
_HOMOGRAPH, _LISTED, _LETTER, _SPEAKER = 1, 2, 4, 6

ALL = (*_LATIN, *dict.fromkeys(_BY_SCRIPT.values()), scripts.PERSIAN)


class Languages:
    """The languages of a statement and its span: one for each script, guessed if it is shared."""

    def __init__(self, said: str, statement: str) -> None:
        self.latin = _likeliest(said, statement)
        text = said + statement
        self._by_script = dict(_BY_SCRIPT)
        if not text.isascii() and _KANA.search(text):
            self._by_script["Han"] = scripts.JAPANESE
        if not text.isascii() and _PERSIAN_LETTER.search(text):
            self._by_script["Arabic"] = scripts.PERSIAN

    def of(self, word: str) -> Language:
        script = None if word.isascii() else _SCRIPT.match(word)
        return self._by_script[str(script.lastgroup)] if script else self.latin


def _likeliest(said: str, statement: str) -> Language:
    given, stated = _common_words(said), _common_words(statement)
    spelling = "".join(given | stated)
    known = (given | stated) & _KNOWN

    def rank(language: Language) -> tuple[int, bool, bool]:
        votes = sum(_vote(word, language, given, stated) for word in known)
        votes += _LETTER * any(letter in spelling for letter in language.letters)
        english = language is ENGLISH
        # A statement should have no first person, so a tie goes to a reading that finds none.
        personal = any(language.roles.get(word) in FIRST_PERSON for word in known & stated)
        return votes + english, english, not personal

    return max(_LATIN, key=rank)


def _vote(word: str, language: Language, given: set[str], stated: set[str]) -> int:
    """A word that both texts have may be a topic. What the statement changes is mostly grammar."""
    role = Role.ME if word == "I" and language is ENGLISH else language.roles.get(word)
    if role in FIRST_PERSON and word not in stated:
        return _SPEAKER
    votes = _LISTED if role else _HOMOGRAPH * (word in language.homographs)
    return votes if word in given and word in stated else 2 * votes


def _common_words(text: str) -> set[str]:
    """In lower case but for "I", and without names: Van Gogh makes no sentence Dutch."""
    text = text.lower() if text.isupper() else _NAME.sub("", text)
    return {word if word == "I" else word.lower() for word in _LETTERS.findall(text)}
