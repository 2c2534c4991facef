"""Parses a query into its words, and the people and the dates that it names."""

from dataclasses import dataclass, replace
from datetime import MAXYEAR, datetime
from uuid import UUID

import regex

from memhouse_dates import DatePhrase, find_dates
from memhouse_dates.period import Period, shift
from memhouse_projection.language.folding import folded
from memhouse_projection.language.languages import WordStemmer
from memhouse_projection.language.terms import STOP_WORDS, is_english, words_of
from memhouse_projection.search.candidate_mix import CandidateMix
from memhouse_projection.search.query_intent import QueryIntent, intent_of
from memhouse_projection.search.query_names import KnownNames
from memhouse_projection.search.query_words import QueryWord, words_in

MAX_DATES = 4
YEARS_BACK = 10  # a date with no year is looked for in this many past years

_YEAR = regex.compile(r"\d{4}|'\d\d")
_TOKEN = regex.compile(r"(?P<word>\w++(?:[-.@]\w++)*+)(?P<possessive>['’]s\b)? ?")
# With a person or a date, as in "What did Orla say?", these words are not a topic.
_GENERIC_WORDS = "say said tell told talk mention discuss happen know anything everything"
_GENERIC_TERMS = {WordStemmer().stem(word) for word in _GENERIC_WORDS.split()}
# Nor are these, in "Can you list the order in which I brought things up?".
_CONVERSATION_WORDS = """can please give list walk summary summarize summarise sum recap overview
    clear comprehensive order brought bring up different aspect thing topic conversation chat
    session through throughout across over time based all only item"""
_CONVERSATION_TERMS = {WordStemmer().stem(word) for word in _CONVERSATION_WORDS.split()}
_ADVICE_WORDS = "u recommend recommendation suggest suggestion advise advice answer earlier again"
_ADVICE_TERMS = {WordStemmer().stem(word) for word in _ADVICE_WORDS.split()}


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    """A search query as retrieval and ranking use it."""

    text: str
    dates: list[DatePhrase]
    words: list[QueryWord]
    people: list[set[UUID]]  # for each name, in the query's order, the Peers that it may mean
    periods: list[Period]
    has_year: bool
    intent: QueryIntent
    is_english: bool

    @property
    def peer_ids(self) -> set[UUID]:
        return set().union(*self.people)

    @property
    def lists_messages(self) -> bool:
        """Whether any message may answer it, as with "What did you say?" or "Sum up our chat"."""
        if (
            self.people
            or self.periods
            or not (self.intent.wants_reply or self.intent.wants_overview)
        ):
            return False
        return all(word.terms & _ADVICE_TERMS for word in self.words)

    @property
    def is_other_language(self) -> bool:
        """False for a query with no letters, which is in no language."""
        return not self.is_english and any(word.text.isalpha() for word in self.words)

    @property
    def mix(self) -> CandidateMix:
        return CandidateMix(own=3, replies=1) if self.intent.wants_reply else CandidateMix()

    @property
    def has_no_topic(self) -> bool:
        """Whether it names people or dates, and nothing else."""
        return bool(self.people or self.periods) and all(w.is_name or w.is_date for w in self.words)


def text_to_embed(query: ParsedQuery, names: KnownNames) -> str:
    """Replace the first name of a person with "I", and remove any others.

    People speak of themselves in the first person. With a name, the query would be similar to the
    messages that greet them.
    """
    text = query.text
    if query.intent.wants_overview:  # only its topic says what to look for
        text = " ".join(word.text for word in _topic_of_overview(words_in(text))) or text
    if not names.people:
        return text
    english = query.is_english if text == query.text else is_english(text)
    pronouns = iter([("I ", "my ")] if english else [])

    def replacement(token: regex.Match[str]) -> str:
        if folded(token["word"]) not in names.people:
            return token[0]
        return next(pronouns, ("", ""))[bool(token["possessive"])]

    has_topic = any(folded(each["word"]) not in names.people for each in _TOKEN.finditer(text))
    return _TOKEN.sub(replacement, text) if has_topic else text


def parse_query(text: str, now: datetime) -> ParsedQuery:
    """Without its names, which have to be looked up. `with_names` adds them."""
    phrases, words, intent = (
        find_dates(text, now)[:MAX_DATES],
        words_in(text),
        intent_of(folded(text)),
    )
    if date_words := _words_of_dates(text, phrases):
        words = [replace(word, is_date=word.text in date_words) for word in words]
    if date_words or intent.wants_overview or intent.wants_reply:
        words = _without_generic(words)
    if intent.wants_overview:
        words = _topic_of_overview(words)
    return ParsedQuery(
        text=text,
        dates=phrases,
        words=words,
        people=[],
        periods=[period for phrase in phrases for period in _periods(phrase, text)],
        has_year=bool(_YEAR.search(text)),
        intent=intent,
        is_english=is_english(text),
    )


def with_names(query: ParsedQuery, names: KnownNames) -> ParsedQuery:
    text, words, people = query.text, query.words, names.people
    if names.aliases:
        words = [_with_aliases(word, names) for word in words]
    if people and query.dates:  # a word such as May is a name only if it is also outside a date
        date_words = _words_of_dates(text, query.dates)
        other_words = words_of(folded(_blank_out(text, query.dates)))
        people = {n: ids for n, ids in people.items() if n not in date_words or n in other_words}
    parts = (word.text for name in people if not _is_one_word(name) for word in words_in(name))
    if name_words := {*people, *parts}:
        named = [replace(w, is_name=True) if w.text in name_words else w for w in words]
        words = _without_generic(named)
    in_order = sorted(people, key=folded(text).find)
    return replace(query, words=words, people=[people[name] for name in in_order])


def _is_one_word(name: str) -> bool:
    return name.isascii() and name.isalpha()


def _words_of_dates(text: str, phrases: list[DatePhrase]) -> set[str]:
    return {word.text for phrase in phrases for word in words_in(text[slice(*phrase.span)])}


def _without_generic(words: list[QueryWord]) -> list[QueryWord]:
    return [word for word in words if word.terms.isdisjoint(_GENERIC_TERMS)]


def _topic_of_overview(words: list[QueryWord]) -> list[QueryWord]:
    return [word for word in words if word.terms.isdisjoint(_GENERIC_TERMS | _CONVERSATION_TERMS)]


def _blank_out(text: str, phrases: list[DatePhrase]) -> str:
    for phrase in phrases:
        start, end = phrase.span
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def _with_aliases(word: QueryWord, names: KnownNames) -> QueryWord:
    stemmer = WordStemmer()
    spellings = [
        tuple(stemmer.stem(part) for part in words_of(alias) if part not in STOP_WORDS)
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
