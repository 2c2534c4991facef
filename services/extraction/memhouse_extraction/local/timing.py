"""Replaces a clause's relative dates with calendar ones, and derives its valid time."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memhouse_dates import DatePhrase
from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.date_readings import is_recurring, suited
from memhouse_extraction.local.sentences import Sentence
from memhouse_extraction.local.tree import Word
from memhouse_extraction.validation.document_dates import usable_dates
from memhouse_extraction.validation.words import MONTH_NAMES, listed
from memhouse_extraction.window import Turn

SEASONS = ("winter", "spring", "summer", "autumn")
PREPOSITIONS = listed(
    "since by until til till through from before after for of to around between and"
)
ABSORBED = listed("on in")
ENDINGS = listed("until til till through")
ATTRIBUTE = re.compile(r"-(?:day|week|month|year)")  # nothing happens in "two-week sprints"
# A duration after one of these, as in "less than a year ago", names no period.
QUALIFIER = re.compile(
    r"\b(?:under|than|most|least|up to|shy of|barely|close to|quite|going on|of the|little|bit"
    r"|slightly|well|for (?:just|only)) \Z",
    re.IGNORECASE,
)
UNRESOLVED = re.compile(
    r"\b(?:yesterday|today|tomorrow|tonight|(?<!while )(?<!long )ago|from now(?! on)|tmrw?|tonite"
    r"|(?:(?<!my )(?<!'s )last|next|past|coming) (?:few |couple (?:of )?|\w+ )?"
    r"(?:night|week|wk|weekend|month|year|yr|quarter|sprint|time|summer|winter|spring|fall|autumn"
    r"|mon|tues?|wed|thu|thurs|fri|sat|sun|\w*day)s?(?! of))\b",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Timing:
    """A clause's valid time, and the word replacements that make its dates absolute."""

    edits: dict[Word, str] = field(default_factory=dict)
    start: datetime | None = None
    end: datetime | None = None  # the last day that is included
    began: bool = False  # an elapsed duration was turned into a start


def timing(clause: Clause, sentence: Sentence, turn: Turn) -> Timing | None:
    """None if the clause has a date that cannot be put on the calendar."""
    found, at = Timing(), turn.at
    for phrase in usable_dates(sentence.text, turn):
        first, last = (sentence.start + offset for offset in phrase.span)
        words = [
            word for word in clause.words if first <= word.start < last and not word.is_supplied
        ]
        if not words or (phrase.form == "elapsed" and not _still_going(clause, words)):
            continue
        if clause.subject in words or words[0].dep == "nsubj":
            return None
        if sentence.text[phrase.span[1] :].startswith(("'s", "’s")):
            return None
        if ATTRIBUTE.search(words[-1].lower) or is_recurring(words, clause):
            continue
        if words[-1].dep in ("compound", "nmod") and words[-1].lower.endswith("day"):
            continue  # "the Saturday market" names no date
        is_qualified = QUALIFIER.search(sentence.text, 0, phrase.span[0])
        if not is_qualified and (reading := suited(phrase, words, clause, at)):
            if found.start and reading.start < found.start and not found.began:
                return None  # "between 21 November and 10 December", read in different years
            _apply(found, reading, words, clause)
    left = " ".join(word.lower for word in clause.words if word not in found.edits)
    return None if UNRESOLVED.search(left) else found


def _still_going(clause: Clause, words: list[Word]) -> bool:
    return clause.perfect and not any(word.lower in ("within", "in") for word in words)


def _apply(found: Timing, phrase: DatePhrase, words: list[Word], clause: Clause) -> None:
    around = dict(enumerate(clause.words))
    first, last = clause.words.index(words[0]), clause.words.index(words[-1])
    before, after = around.get(first - 1), around.get(last + 1)
    lead = before.lower if before else ""
    if lead in ENDINGS or (lead == "to" and found.start):
        found.end = phrase.end - timedelta(1)
    elif found.start is None and lead not in ("by", "before"):
        found.start = phrase.start
    if phrase.form == "absolute" and any(re.search(r"\d{4}", word.text) for word in words):
        found.edits |= {word: word.text for word in words}
        return
    period = _period(phrase)
    if phrase.form == "elapsed":
        found.began, text = True, f"since {period}"
        words = [before, *words] if before and lead == "for" else words
        words = [*words, after] if after and after.lower == "now" else words
    elif lead in PREPOSITIONS or (before and before.tag in ("DT", "PRP$", "POS")):
        text = period
    else:
        text = f"{'on' if phrase.precision == 'day' or 'weekend' in period else 'in'} {period}"
        if before and lead in ABSORBED and before.dep != "prt":
            words = [before, *words]
    if words[0].lower == "since" and not text.startswith("since"):
        text = f"since {period}"
    found.edits |= dict.fromkeys(words, "") | {words[0]: text}


def _period(phrase: DatePhrase) -> str:
    start = phrase.start
    month = f"{MONTH_NAMES[start.month - 1]} {start.year}"
    match phrase.precision:
        case "day":
            return f"{start.day} {month}"
        case "week" if phrase.form != "elapsed":
            weekend = phrase.end - start <= timedelta(2)
            return f"the {'weekend' if weekend else 'week'} of {start.day} {month}"
        case "season":
            return f"{SEASONS[start.month // 3 % 4]} {start.year}"
        case "year":
            return str(start.year)
        case _:
            return month
