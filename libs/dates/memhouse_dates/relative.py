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
from memhouse_dates.scan import Match, Rule, Scan
from memhouse_dates.vocabulary import (
    ALSO_NAMES,
    ARTICLES,
    DEICTICS,
    MONTHS,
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
_REACH = 60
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
_AGO = regex.compile(r" ?(?:(?:ago|back|fa|atrás|geleden|temu|назад|önce|पहले)\b|前|전|ที่แล้ว)")
_AHEAD = regex.compile(r" ?(?:(?:from now|sonra|बाद)\b|後|后|후)")
_SO_FAR = regex.compile(r" (?:now|already)\b")
_LEADS_BACK = frozenset({"vor", "hace", "há", "il y a", "قبل"})
_LEADS_AHEAD = frozenset({"dans", "через"})
_LEADS_ELAPSED = frozenset({"for", "seit", "desde hace", "depuis", "منذ"})
_FINER: dict[Precision, tuple[Precision, int]] = {"year": ("month", 6), "month": ("week", 2)}
_COARSER: dict[Precision, Precision] = {"day": "week", "week": "month"}

# Morning and not tomorrow; the last of a series and not the latest.
_OTHER_SENSE = regex.compile(
    r"(?<=\b(?:guten|am|heute|jeden|la|esta|cada) )m|(?<=\b(?:my|his|her|our|their|the) )last"
)
_GERMAN = regex.compile(r"\b(?:ich|ist|und|der|die|das|nicht|wir|seit|hat|wohnt|arbeitet|ik|het)\b")
_RECURRING = regex.compile(r"(?<=\b(?:every|each|every other|jeden|cada|los|chaque) )")


def _deictic(match: Match, scan: Scan) -> DatePhrase | None:
    if _OTHER_SENSE.match(scan.lowered, match.start()):
        return None
    ahead = scan.lowered[match.end() : match.end() + _REACH]
    if match[0] == "hier" and _GERMAN.search(scan.before(match) + ahead):
        return None
    unit, count = DEICTICS[match[0]]
    period = period_around(shift(scan.at, unit, count), unit)
    # Hindi has one word for yesterday and tomorrow.
    mirrored = (period_around(shift(scan.at, unit, -count), unit),) * (match[0] == "कल")
    return DatePhrase(match.span(), *period, unit, "relative", mirrored)


def _recurrences(name: str, scan: Scan) -> tuple[list[Period], Precision]:
    """The nearby periods that go by a name, oldest first."""
    if name in MONTHS or name in SEASONS:
        unit: Precision = "month" if name in MONTHS else "season"
        first = scan.at.replace(month=(MONTHS | SEASONS)[name], day=1)
        return [period_around(shift(first, "year", n), unit) for n in range(-2, 3)], unit
    monday = period_around(scan.at, "week")[0]
    offset, days = (5, 2) if name == "weekend" else ((WEEKDAYS | SHORT_WEEKDAYS)[name], 1)
    starts = [monday + timedelta(weeks=n, days=offset) for n in range(-2, 3)]
    return [(day, day + timedelta(days)) for day in starts], "day" if days == 1 else "week"


def _named(match: Match, scan: Scan) -> DatePhrase | None:
    if _RECURRING.match(scan.lowered, match.start()):
        return None
    if match["name"] in {"may", "march", "mar"} and scan.text[match.start("name")].islower():
        return None
    if match["name"] in ALSO_NAMES and scan.text[match.start()].isupper() and scan.before(match):
        return None
    periods, precision = _recurrences(match["name"], scan)
    if match["which"] in ("last", "this past"):
        near, far = [period for period in periods if period[1] <= scan.at][:-3:-1]
    elif match["which"] in ("next", "this coming"):
        near, far = [period for period in periods if period[0] > scan.at][:2]
    else:
        return scan.likeliest(match, periods, precision, "relative")
    # On a Tuesday, "next Friday" may be in this week or the following one.
    in_doubt = near[0].isocalendar()[:2] == scan.at.isocalendar()[:2]
    return DatePhrase(match.span(), *near, precision, "relative", (far,) * in_doubt)


def _counted(match: Match, scan: Scan) -> DatePhrase | None:
    amount = _AMOUNT.match(scan.lowered, max(0, match.start() - _REACH), match.start())
    if not amount:
        return None
    lead, start, end = amount["lead"], amount.start(), match.end()
    form: Form = "relative"
    if tail := _AGO.match(scan.lowered, end) or _AHEAD.match(scan.lowered, end):
        sign, end = -1 if tail.re is _AGO else 1, tail.end()
        start += len(lead) + 1 if lead else 0
    elif lead in _LEADS_ELAPSED or (not lead and _SO_FAR.match(scan.lowered, end)):
        sign, form = -1, "elapsed"
    elif lead in _LEADS_BACK:
        sign = -1
    elif lead in _LEADS_AHEAD or (lead == "in" and scan.direction(amount) >= 0):
        sign = 1
    else:
        return None
    return _resolve(amount, UNITS[match[0]], sign, scan, (start, end), form)


def _resolve(
    amount: Match, unit: Precision, sign: int, scan: Scan, span: tuple[int, int], form: Form
) -> DatePhrase:
    if amount["half"]:
        unit, count = _FINER.get(unit, ("day", 0))
    elif amount["vague"]:
        count = VAGUE_COUNTS[amount["vague"]]
    elif amount["digits"]:
        count = int(amount["digits"])
    else:
        count = combine(_COUNTS[word] for word in reversed(amount.captures("word")))
    # "A few days ago" names no day.
    precision = _COARSER.get(unit, unit) if amount["vague"] else unit
    if amount["about"] and unit == "day":
        precision = "week"
    period = period_around(shift(scan.at, unit, sign * count), precision)
    return DatePhrase(span, *period, precision, form)


_NAMES = any_of([*WEEKDAYS, *SHORT_WEEKDAYS, *MONTHS, *SEASONS, "weekend"])
_WHICH = r"\m(?P<which>last|next|this past|this coming|this|over the(?= weekend))"
RULES: list[Rule] = [
    (regex.compile(any_of(DEICTICS)), _deictic),
    (regex.compile(rf"{_WHICH} (?P<name>{_NAMES})"), _named),
    (regex.compile(rf"(?P<which>)(?P<name>{any_of(WEEKDAYS)})"), _named),
    (regex.compile(any_of(UNITS)), _counted),
]
