"""Replaces a clause's relative dates with calendar ones, and derives its valid time."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memhouse_dates import DatePhrase, find_dates
from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import listed
from memhouse_extraction.local.readings import is_recurring, suited
from memhouse_extraction.local.sentences import Sentence
from memhouse_extraction.local.tree import Word

MONTHS = "January February March April May June July August September October November December"
SEASONS = ("winter", "spring", "summer", "autumn")
PREPOSITIONS = listed("since by until till through from before after for of to around between")
ABSORBED = listed("on in at during over just earlier later")
ENDINGS = listed("until till through")
# These name no period, and a past event is as true without them.
A_WHILE_AGO = re.compile(
    r"\b(?:(?:not (?:so |too )?long|a while|some time|ages|(?:a )?\w+ weekends) (?:ago|back)"
    r"|the other day)\b",
    re.IGNORECASE,
)
# These sit in front of a duration. The first kind keeps close to it; the second gives only a limit.
QUALIFIER = re.compile(
    r"\b(?:(?P<limit>(?:(?:well|way|much|far) )?(?:under|(?:less|fewer) than)|at most|up to)"
    r"|(?:just|barely|slightly|a (?:little|bit)(?: bit)?) (?:under|(?:less|fewer) than|shy of)"
    r"|just|barely|only|slightly|a (?:little|bit)(?: bit)?|well|close to|at least|exactly"
    r"|not (?:quite|even)|(?:going|coming up) on|upwards of) \Z",
    re.IGNORECASE,
)
UNRESOLVED = re.compile(
    r"\b(?:yesterday|today|tomorrow|tonight|ago|the other (?:day|night|week)|while back"
    r"|(?:(?<!my )(?<!'s )last|next|past|coming) (?:few |couple (?:of )?|\w+ )?"
    r"(?:night|week|weekend|month|year|quarter|sprint|time|summer|winter|spring|fall|autumn"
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


def timing(clause: Clause, sentence: Sentence, at: datetime) -> Timing | None:
    """None if the clause has a date that cannot be put on the calendar."""
    found = Timing()
    for phrase in find_dates(sentence.text, at):
        first, last = (sentence.start + offset for offset in phrase.span)
        words = [word for word in clause.words if first <= word.start < last]
        if not words or (phrase.form == "elapsed" and not _still_going(clause, words)):
            continue
        if clause.subject in words or words[0].dep == "nsubj":
            return None
        if _is_attribute(words[-1]) or is_recurring(words, clause):
            continue
        qualifier, is_limit = _qualifier(phrase, sentence, clause)
        if is_limit and phrase.form != "elapsed":
            if clause.negated or not clause.past:
                return None
            # "Less than two years ago" names no year, and the event is as true without it.
            found.edits |= dict.fromkeys([*qualifier, *words], "")
        elif not is_limit and (reading := suited(phrase, words, clause, at)):
            _apply(found, reading, [*qualifier, *words], clause)
    for vague in A_WHILE_AGO.finditer(sentence.text):
        first, last = (sentence.start + offset for offset in vague.span())
        if clause.past and not found.start:
            found.edits |= {word: "" for word in clause.words if first <= word.start < last}
    left = " ".join(word.lower for word in clause.words if word not in found.edits)
    return None if UNRESOLVED.search(left) else found


def _qualifier(phrase: DatePhrase, sentence: Sentence, clause: Clause) -> tuple[list[Word], bool]:
    """The "just under" of "just under a year ago", and whether it gives only a limit."""
    start, end = phrase.span
    counted = phrase.form == "elapsed" or sentence.text[start:end].endswith(("ago", "back", "now"))
    match = QUALIFIER.search(sentence.text, 0, start) if counted else None
    if match is None or sentence.text[start:end].startswith("for "):
        return [], False
    first, last = (sentence.start + offset for offset in match.span())
    return [word for word in clause.words if first <= word.start < last], bool(match["limit"])


def _is_attribute(word: Word) -> bool:
    """Nothing happens in two weeks when "we work in two-week sprints"."""
    return re.search(r"-(?:day|week|month|year)", word.lower) is not None


def _still_going(clause: Clause, words: list[Word]) -> bool:
    return clause.perfect and not any(word.lower in ("within", "in") for word in words)


def _apply(found: Timing, phrase: DatePhrase, words: list[Word], clause: Clause) -> None:
    # Neighbours go by position, since a filler such as "just" may have left a gap.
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
    elif after and after.tag == "POS":
        text, words = f"the {period.removeprefix('the ')}", [*words, after]
    elif lead in PREPOSITIONS:
        text = period
    else:
        text = f"{'on' if phrase.precision == 'day' or 'weekend' in period else 'in'} {period}"
        if before and lead in ABSORBED and before.dep != "prt" and _governs(before, words):
            words = [before, *words]
    if words[0].lower == "since" and not text.startswith("since"):
        text = f"since {period}"
    found.edits |= dict.fromkeys(words, "") | {words[0]: text}


def _governs(lead: Word, words: list[Word]) -> bool:
    """False of the "at" in "a shelter I volunteer at yesterday"."""
    return lead.lower != "at" or words[0].lower not in ("yesterday", "today", "last", "tomorrow")


def _period(phrase: DatePhrase) -> str:
    start = phrase.start
    month = f"{MONTHS.split()[start.month - 1]} {start.year}"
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
