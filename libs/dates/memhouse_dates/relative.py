"""Dates counted from the message: yesterday, last Friday, two weeks ago, for six months."""

from datetime import timedelta

import regex

from memhouse_dates.numerals import NUMBER_WORDS, combine
from memhouse_dates.period import (
    DatePhrase,
    Form,
    Period,
    Precision,
    period_around,
    shift,
)
from memhouse_dates.scan import Match, Rule, ScanContext
from memhouse_dates.tense import Tense
from memhouse_dates.vocabulary import (
    ALSO_PROPER_NAMES,
    ARTICLES,
    MONTHS,
    RELATIVE_WORDS,
    SEASONS,
    SHORT_WEEKDAYS,
    UNITS,
    VAGUE_COUNTS,
    WEEKDAYS,
    any_of,
    longest_first,
)

_COUNTS = {word: n for table in NUMBER_WORDS.values() for word, n in table.items() if n < 100}
_COUNTS |= ARTICLES
del _COUNTS["on"]  # ten in Turkish
_WINDOW_CHARS = 60
_ABOUT = (
    r"(?:(?P<about>about|around|roughly|almost|nearly|over|more than|like|approximately|etwa|unos"
    r"|environ) |the (?:past|last) )?"
)
_AMOUNT = regex.compile(
    rf"(?r)(?:(?P<lead>\b(?:for|in|vor|seit|desde hace|hace|há|il y a|depuis|dans"
    r"|через|قبل|منذ)) )?"
    rf"{_ABOUT}(?:(?P<half>\bhalf an?)|(?P<vague>{any_of(VAGUE_COUNTS, longest_first)})"
    r"|(?<![\d.,])(?P<digits>\d{1,3})"
    rf"|(?:(?P<word>{any_of(_COUNTS, longest_first)})[ -]?){{1,3}}) ?\Z"
)
_PAST_SUFFIX = regex.compile(
    r" ?(?:(?:ago|back|fa|atrás|geleden|temu|назад|önce|पहले)\b|前|전|ที่แล้ว)"
)
_FUTURE_SUFFIX = regex.compile(r" ?(?:(?:from now|sonra|बाद)\b|後|后|후)")
_ELAPSED_SUFFIX = regex.compile(r" (?:now|already)\b")
_PAST_PREFIXES = frozenset({"vor", "hace", "há", "il y a", "قبل"})
_FUTURE_PREFIXES = frozenset({"dans", "через"})
_ELAPSED_PREFIXES = frozenset({"for", "seit", "desde hace", "depuis", "منذ"})
_HALF_OF: dict[Precision, tuple[Precision, int]] = {"year": ("month", 6), "month": ("week", 2)}
_COARSER_UNIT: dict[Precision, Precision] = {"day": "week", "week": "month"}

# "Morgen" and "mañana" also mean morning, and "my last week" is not the previous week.
_NOT_A_DATE = regex.compile(
    r"(?<=\b(?:guten|am|heute|jeden|la|esta|cada) )m|(?<=\b(?:my|his|her|our|their|the) )last"
)
_GERMAN = regex.compile(r"\b(?:ich|ist|und|der|die|das|nicht|wir|seit|hat|wohnt|arbeitet|ik|het)\b")
_RECURRING = regex.compile(r"(?<=\b(?:every|each|every other|jeden|cada|los|chaque) )")


def _relative_word(match: Match, scan: ScanContext) -> DatePhrase | None:
    """Resolve a fixed phrase such as "yesterday" or "next month"."""
    if _NOT_A_DATE.match(scan.lowered, match.start()):
        return None
    ahead = scan.lowered[match.end() : match.end() + _WINDOW_CHARS]
    if match[0] == "hier" and _GERMAN.search(scan.before(match) + ahead):
        return None
    unit, count = RELATIVE_WORDS[match[0]]
    period = period_around(shift(scan.at, unit, count), unit)
    # Hindi has one word for yesterday and tomorrow.
    mirrored = (period_around(shift(scan.at, unit, -count), unit),) * (match[0] == "कल")
    return DatePhrase(match.span(), *period, unit, "relative", mirrored)


def _recurrences(name: str, scan: ScanContext) -> tuple[list[Period], Precision]:
    """Return the five nearby periods with this name, oldest first, and their precision."""
    if name in MONTHS or name in SEASONS:
        unit: Precision = "month" if name in MONTHS else "season"
        first = scan.at.replace(month=(MONTHS | SEASONS)[name], day=1)
        return [period_around(shift(first, "year", n), unit) for n in range(-2, 3)], unit
    monday = period_around(scan.at, "week")[0]
    offset, days = (5, 2) if name == "weekend" else ((WEEKDAYS | SHORT_WEEKDAYS)[name], 1)
    starts = [monday + timedelta(weeks=n, days=offset) for n in range(-2, 3)]
    return [(day, day + timedelta(days)) for day in starts], "day" if days == 1 else "week"


def _named_period(match: Match, scan: ScanContext) -> DatePhrase | None:
    """Resolve a weekday, month or season, such as "Friday" or "last spring"."""
    if _RECURRING.match(scan.lowered, match.start()):
        return None
    if match["name"] in {"may", "march", "mar"} and scan.text[match.start("name")].islower():
        return None
    if (
        match["name"] in ALSO_PROPER_NAMES
        and scan.text[match.start()].isupper()
        and scan.before(match)
    ):
        return None
    periods, precision = _recurrences(match["name"], scan)
    if match["which"] in ("last", "this past"):
        near, far = [period for period in periods if period[1] <= scan.at][:-3:-1]
    elif match["which"] in ("next", "this coming"):
        near, far = [period for period in periods if period[0] > scan.at][:2]
    else:
        return scan.most_likely(match.span(), periods, precision, "relative")
    # On a Tuesday, "next Friday" may be in this week or the following one.
    is_ambiguous = near[0].isocalendar()[:2] == scan.at.isocalendar()[:2]
    return DatePhrase(match.span(), *near, precision, "relative", (far,) * is_ambiguous)


def _counted_units(match: Match, scan: ScanContext) -> DatePhrase | None:
    """Resolve an amount of time, such as "two weeks ago", "in 3 days" or "for six months"."""
    amount = _AMOUNT.match(scan.lowered, max(0, match.start() - _WINDOW_CHARS), match.start())
    if not amount:
        return None
    lead, start, end = amount["lead"], amount.start(), match.end()
    form: Form = "relative"
    if tail := _PAST_SUFFIX.match(scan.lowered, end) or _FUTURE_SUFFIX.match(scan.lowered, end):
        sign, end = -1 if tail.re is _PAST_SUFFIX else 1, tail.end()
        start += len(lead) + 1 if lead else 0
    elif lead in _ELAPSED_PREFIXES or (not lead and _ELAPSED_SUFFIX.match(scan.lowered, end)):
        sign, form = -1, "elapsed"
    elif lead in _PAST_PREFIXES:
        sign = -1
    elif lead in _FUTURE_PREFIXES or (lead == "in" and scan.tense(amount.span()) is not Tense.PAST):
        sign = 1
    else:
        return None
    return _resolve(amount, UNITS[match[0]], sign, scan, (start, end), form)


def _resolve(
    amount: Match, unit: Precision, sign: int, scan: ScanContext, span: tuple[int, int], form: Form
) -> DatePhrase:
    if amount["half"]:
        unit, count = _HALF_OF.get(unit, ("day", 0))
    elif amount["vague"]:
        count = VAGUE_COUNTS[amount["vague"]]
    elif amount["digits"]:
        count = int(amount["digits"])
    else:
        count = combine(_COUNTS[word] for word in reversed(amount.captures("word")))
    # "A few days ago" names no day.
    precision = _COARSER_UNIT.get(unit, unit) if amount["vague"] else unit
    if amount["about"] and unit == "day":
        precision = "week"
    period = period_around(shift(scan.at, unit, sign * count), precision)
    return DatePhrase(span, *period, precision, form)


_PERIOD_NAMES = any_of([*WEEKDAYS, *SHORT_WEEKDAYS, *MONTHS, *SEASONS, "weekend"])
_WHICH = r"\m(?P<which>last|next|this past|this coming|this|over the(?= weekend))"
RULES: list[Rule] = [
    (regex.compile(any_of(RELATIVE_WORDS)), _relative_word),
    (regex.compile(rf"{_WHICH} (?P<name>{_PERIOD_NAMES})"), _named_period),
    (regex.compile(rf"(?P<which>)(?P<name>{any_of(WEEKDAYS)})"), _named_period),
    (regex.compile(any_of(UNITS)), _counted_units),
]
