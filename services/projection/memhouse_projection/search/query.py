"""What a query asks for: its words, and the people and the dates that it names."""

from dataclasses import dataclass, replace
from datetime import MAXYEAR, datetime
from uuid import UUID

import regex

from memhouse_dates import DatePhrase, find_dates
from memhouse_dates.period import Period, shift
from memhouse_projection.language.folding import folded
from memhouse_projection.language.languages import WordStemmer
from memhouse_projection.language.terms import STOP_WORDS, is_english, words_of
from memhouse_projection.search.query_names import KnownNames
from memhouse_projection.search.query_words import Word, words_in

MOST_DATES = 4
YEARS_BACK = 10  # a date with no year is looked for in each of these

_YEAR = regex.compile(r"\d{4}|'\d\d")
_TOKEN = regex.compile(r"(?P<word>\w++(?:[-.@]\w++)*+)(?:['’]s\b)? ?")
_ASKS_WHEN = regex.compile(
    r"\W*(?:(?:since |until )?when|how long|(?:\w+ )?(?:what|which) (?:day|date|month|year)"
    r"|wann|quand|cuando|quando|wanneer|когда)\b|.*(?:いつ|什么时候|언제)"
)
# Beside a person or a date, these ask for whatever there is.
_SPEECH = "say said tell told talk mention discuss happen know anything everything"
_SPEECH_TERMS = {WordStemmer().stem(word) for word in _SPEECH.split()}


@dataclass(frozen=True, slots=True)
class Query:
    words: list[Word]
    people: list[set[UUID]]  # those whom each name may mean, in the order named
    periods: list[Period]
    has_year: bool
    asks_when: bool
    is_english: bool

    @property
    def peer_ids(self) -> set[UUID]:
        return set().union(*self.people)

    @property
    def is_open(self) -> bool:
        """It names people or dates, and no topic."""
        return bool(self.people or self.periods) and all(w.is_name or w.is_date for w in self.words)


def gist_of(text: str, names: KnownNames) -> str:
    """What is embedded. A person's name would draw it to the turns that address them."""
    gist = _TOKEN.sub(lambda word: "" if folded(word["word"]) in names.people else word[0], text)
    return gist if any(map(str.isalnum, gist)) else text


def understand(text: str, names: KnownNames, now: datetime) -> Query:
    plain = folded(text)
    phrases = find_dates(text, now)[:MOST_DATES]
    dated = {w.text for phrase in phrases for w in words_in(text[slice(*phrase.span)])}
    undated = words_of(folded(_without(text, phrases)))
    people = {n: ids for n, ids in names.people.items() if n not in dated or n in undated}
    named = {*people, *(word.text for name in people for word in words_in(name))}
    words = [
        replace(_with_aliases(word, names), is_name=word.text in named, is_date=word.text in dated)
        for word in words_in(text)
    ]
    if named or dated:
        words = [word for word in words if word.terms.isdisjoint(_SPEECH_TERMS)]
    return Query(
        words=words,
        people=[people[name] for name in sorted(people, key=plain.find)],
        periods=[period for phrase in phrases for period in _periods(phrase, text)],
        has_year=bool(_YEAR.search(text)),
        asks_when=bool(_ASKS_WHEN.match(plain)),
        is_english=is_english(text),
    )


def _without(text: str, phrases: list[DatePhrase]) -> str:
    for phrase in phrases:
        start, end = phrase.span
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def _with_aliases(word: Word, names: KnownNames) -> Word:
    stems = WordStemmer()
    spellings = [
        tuple(stems.stem(part) for part in words_of(alias) if part not in STOP_WORDS)
        for name, aliases in names.aliases.items()
        if word.text in name.split()
        for alias in sorted(aliases)
    ]
    return replace(word, spellings=(*word.spellings, *filter(None, spellings)))


def _periods(phrase: DatePhrase, text: str) -> list[Period]:
    if phrase.form != "absolute" or _YEAR.search(text, *phrase.span):
        return list(phrase.readings)
    return [
        (shift(phrase.start, "year", -back), shift(phrase.end, "year", -back))
        for back in range(-(phrase.end.year < MAXYEAR), min(YEARS_BACK, phrase.start.year - 1))
    ]
