"""Judges from English wording whether a date without a year lies ahead or behind."""

from enum import Enum

import regex


class Tense(Enum):
    """Which occurrences of a date its sentence allows."""

    PAST = "past"
    FUTURE = "future"
    PLANNED = "planned"  # either, but more likely ahead: "I was invited to speak on 25 March"
    UNKNOWN = "unknown"


_IRREGULAR_PAST = (
    "was|were|had|did|went|got|took|met|ran|saw|bought|left|made|began|won|built|wrote|read|sold"
    "|spent|lost|came|gave|broke|spoke|flew|drove|fell|found|sent|paid|told|said|ate|swam|sang"
    "|rode|threw|caught|taught|brought|became|chose|held|heard|felt|kept|slept|woke|wore|drew"
    "|quit|sat|stood|led|fought|forgot|born|been|gone|seen|taken|written"
)
# These look ahead in any tense: their date is that of the thing arranged.
_ARRANGING = (
    r"(?:invit|schedul|reschedul|postpon|reserv|arrang|promis|hop|decid|agre)(?:e[sd]?|ing)"
    r"|(?:ask|want|need|expect|intend|offer|book|register|enroll?|enter|rsvp'?)(?:s|e?d|ing)?"
    r"(?=(?: \w+){0,2} (?:to|for)\b)|booked|plan(?:s|ned|ning)?|supposed to"
    r"|signed (?:\w+ )?up|tickets? (?:for|to)|starting|due|deadline|had until"
    r"|(?:need|want)s? (?:\w+ ){1,4}\w+ed(?= by)"
)
# Each word or phrase that shows a tense. A participle that is used as an adjective shows none.
_CUE = regex.compile(
    rf"""(?P<future>'ll\b|\b(?:will|won't|going\ to|gonna|next|coming|upcoming)\b)
    | \b(?:(?P<planned>{_ARRANGING.replace(" ", "[ ]")})
      | (?P<adjective>(?:an?|the|my|our|your|be|get)\ \w+ed)
      | (?P<present>(?:am|is|are|(?<=i')m|(?<=')re)(?:\ (?:\w+ly|so|very|not))?(?:\ \w+ed)?)
      | (?P<past>\w{{1,20}}[^e\W]ed|{_IRREGULAR_PAST}|(?:did|was|were)n't|since|last|back\ in)
    )\b""",
    regex.VERBOSE,
)
_TARGET = regex.compile(r"(?r)\b(?:for|to) (?:the )?\Z")
_LIMIT = regex.compile(r"(?r)\b(?:until|till|by|before) (?:the )?(?:end of )?\Z")
_RANGE = regex.compile(r"\b(?:from|between) (?:the )?(?:\d|[a-z]+ (?:\d\w* )?(?:to|until) )")
# In "I'll send the notes from 28 January", the date is the notes', and not the verb's.
_OF_A_NOUN = regex.compile(r"(?r)\b(?:(?:the|my|our|that) \w+ (?:of|from)|dated) \Z")
_BEFORE_A_NOUN = regex.compile(r"(?r)\b(?:from|of|about) (?:the|my|our) \Z")
# Without a word for the past, "I retire on 19 December" is a timetable.
_SIMPLE_PRESENT = regex.compile(r"(?r)\b(?:i|we) [a-z]+ (?:on|in) (?:the )?\Z")
_NEW_CLAUSE = regex.compile(r"\b(?:i|we|he|she|they|you)\b|[,;]")


def tense_of(before: str, after: str) -> Tense:
    """`before` and `after` are the lower-case words around the date, within its sentence."""
    cues = [cue for cue in _CUE.finditer(before) if cue.lastgroup != "adjective"]
    if cues:
        tense = _tense_of_cue(cues[-1])
    elif _is_fronted(before) and (cue := _CUE.search(after)):
        tense = _tense_of_cue(cue)
    else:
        tense = Tense.UNKNOWN
    if tense is Tense.PAST:
        is_target = _TARGET.search(before) and not _RANGE.search(before)
        # "Gave us notice to leave by 31 October" sets a limit for the leaving.
        is_limit = _LIMIT.search(before) and cues and " to " in before[cues[-1].end() :]
        if is_target or is_limit:
            return Tense.PLANNED
        has_new_clause = cues and _NEW_CLAUSE.search(before, cues[-1].end())
        return Tense.FUTURE if has_new_clause and _SIMPLE_PRESENT.search(before) else tense
    if _OF_A_NOUN.search(before) or _BEFORE_A_NOUN.search(before):
        return Tense.UNKNOWN
    is_ahead = _LIMIT.search(before) or _SIMPLE_PRESENT.search(before)
    return Tense.FUTURE if is_ahead and tense is Tense.UNKNOWN else tense


def _tense_of_cue(cue: regex.Match[str]) -> Tense:
    if cue["future"]:
        return Tense.FUTURE
    if cue["past"]:
        return Tense.PAST
    return Tense.PLANNED if cue["planned"] or cue["present"] else Tense.UNKNOWN


def _is_fronted(before: str) -> bool:
    """Whether the date opens its sentence, as in "On 1 May I signed the lease"."""
    return len(before.split()) <= 3 and not _NEW_CLAUSE.search(before)
