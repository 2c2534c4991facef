"""Picks the "Friday" or the "June" that a clause means, by its grammar."""

import re
from dataclasses import replace
from datetime import datetime

from memhouse_dates import DatePhrase, Tense
from memhouse_extraction.local.clauses import Clause
from memhouse_extraction.local.inflection import verbs
from memhouse_extraction.local.specificity import RECURRENCES
from memhouse_extraction.local.tree import Word
from memhouse_extraction.validation.words import listed

ANCHORED = re.compile(
    r"\b(?:\d{4}|last|next|this|past|coming|ago|back|yesterday|today|tonight|tomorrow|now)\b"
)
YEARLY = listed("birthday anniversary year")
SCHEDULING = verbs("move postpone reschedule push delay schedule book plan extend set agree decide")
ONE_OFF = listed("have start leave fly move turn graduate retire close go get arrive begin")
PARTS = listed("start beginning middle end week weekend")
NOMINATIVES = listed("i we he she they")
WEEKDAY = re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)day")
WEEKDAY_RANGE = re.compile(r"\b(?!yester|to)\w+day (?:to|through|and) \w+day\b")


def is_recurring(words: list[Word], clause: Clause) -> bool:
    """Whether a date is part of a rule, as in "I work Monday to Friday", and names no one day."""
    following = clause.words[words[-1].index + 1 :][:1]
    if any(word.lower in RECURRENCES for word in following):  # "on Sunday afternoons"
        return True
    if clause.finite.tag not in ("VBP", "VBZ") or clause.perfect or _is_anchored(words):
        return False
    lowered = [word.lower for word in clause.words]
    if not {"every", "each", "always", "usually", "never", "weekly"}.isdisjoint(lowered):
        return True
    if any(word.lower in YEARLY for word in clause.subject.subtree()):
        return True
    # "The roundup ships Thursday" may be a rule or a plan, and is true of both as it was said.
    if len(words) == 1 and WEEKDAY.fullmatch(words[0].lower) and clause.verb.tag == "VBZ":
        return True
    if words[0].lower == "in":  # "Invoices are due in 30 days"
        return clause.subject.tag == "NNS" and not clause.subject.child("det", "poss")
    habit = clause.verb.tag == "VBP" and clause.verb.lower not in ("am", "'m", "m")
    is_one_off = clause.verb.lower in ONE_OFF and clause.subject.tag != "NNS"
    is_a_weekday = len(words) == 1 and WEEKDAY.fullmatch(words[0].lower) and not is_one_off
    return habit and bool(is_a_weekday or WEEKDAY_RANGE.search(" ".join(lowered)))


def suited(
    phrase: DatePhrase, words: list[Word], clause: Clause, at: datetime
) -> DatePhrase | None:
    """None if every reading goes against the tense: the date is then best left as it was said."""
    if phrase.form == "elapsed" or _is_anchored(words):
        return phrase
    # Tense cannot place a plan: "I booked a table for 25 March" may be said before or after it.
    is_plan = phrase.tense is Tense.PLANNED and phrase.form == "absolute"
    is_left_open = is_plan and (clause.past or clause.perfect)
    # In "I want to redo the hike we did in May", the nearer verb has already ranked the readings.
    between = (w for w in clause.words if clause.verb.index < w.index < words[0].index)
    is_ranked = phrase.tense is Tense.PAST and any(word.lower in NOMINATIVES for word in between)
    direction = 0 if is_left_open or is_ranked else _direction(words, clause)
    for start, end in phrase.readings:
        if direction == 0 or (end > at if direction > 0 else start <= at):
            return replace(phrase, start=start, end=end)
    return None


def _is_anchored(words: list[Word]) -> bool:
    return ANCHORED.search(" ".join(word.lower for word in words)) is not None


def _direction(words: list[Word], clause: Clause) -> int:
    """1 for a date that lies ahead, -1 for one behind, 0 where the tense does not tell."""
    lead = next((word.lower for word in clause.words if word.index == words[0].index - 1), "")
    if lead == "since":
        return -1
    if re.search(r", \w+ing [^,]*$", " ".join(w.lower for w in clause.words[: words[0].index + 1])):
        return 1  # "I signed the lease, moving 1 August"
    governing = next((word for word in words[0].ancestors() if word.is_verb), clause.verb)
    if governing.lower in SCHEDULING and lead in ("to", "for", "until"):
        return 1
    if governing.tag == "VBD" and governing is not clause.verb:
        return -1
    if lead == "dated" or (lead in ("of", "the") and not clause.past and _dates_a_noun(words)):
        return 0
    if clause.past or clause.perfect:
        if governing is not clause.verb and clause.verb.lower in SCHEDULING:
            return 1
        return 0 if lead in ("to", "for", "until", "till", "by", "through") else -1
    return 0 if lead == "from" else 1


def _dates_a_noun(words: list[Word]) -> bool:
    """True of "the outage of 29 November", which the clause's tense does not place."""
    owner = next((word for word in words[0].ancestors() if word not in words), None)
    owner = owner.head if owner and owner.lower == "of" else owner
    return owner is not None and owner.is_noun and owner.lower not in PARTS
