"""Calendar dates: 2020-03-01, 1 March 2020, March 1st, in March, 2020年3月, in 2020."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import regex

from memhouse_dates.period import DatePhrase, Period, Precision, period_around, shift
from memhouse_dates.scan import Match, Rule, ScanContext
from memhouse_dates.vocabulary import ALSO_PROPER_NAMES, MONTHS, SEASONS, any_of

_YEAR = r"(?P<year>(?:1[89]|2[01])\d\d)(?![\d%]|[.,]\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_START = r"(?<![\d$€£#]|\d[.,:/-])"
_PREPOSITION = (
    r"\b(?:in|since|until|till|from|by|during|of|early|late|mid|around|circa"
    r"|approximately|im|seit|en|em|nel|dal|desde|sinds|depuis|в|с)[ -]"
)
_DAY_BEFORE = regex.compile(rf"(?r){_START}\b{_DAY}\.?(?: of| de)? ?\Z")
_DAY_AFTER = regex.compile(rf"\.? {_DAY}\b(?!%|[:.,]\d)")
_YEAR_AFTER = regex.compile(rf"\.?,?(?: of| de)? {_YEAR}")
_AFTER_PREPOSITION = regex.compile(rf"(?<={_PREPOSITION})")
_WEEK_OF = regex.compile(
    r"(?<=(?P<lead>\bthe (?P<unit>week|weekend) (?:of|starting|(?P<before>before|prior to)) ))"
)
_ALSO_COMMON_WORDS = frozenset({"may", "march", "mar", "august", "jan", "marca"})


def _period(scan: ScanContext, year: int, month: int, day: int, precision: Precision) -> Period:
    return period_around(scan.at.replace(year, month, day), precision)


def _date(
    span: tuple[int, int], scan: ScanContext, year: str | None, month: int, day: str | None
) -> DatePhrase | None:
    precision: Precision = "day" if day else "month"
    periods = []
    reach = 4 if (month, day) == (2, "29") else 1  # in years
    for candidate in [int(year)] if year else range(scan.at.year - reach, scan.at.year + reach + 1):
        with suppress(ValueError):  # no such day
            periods.append(_period(scan, candidate, month, int(day or 1), precision))
    return scan.most_likely(span, periods, precision, "absolute")


def _numeric(match: Match, scan: ScanContext) -> DatePhrase | None:
    return _date(match.span(), scan, match["year"], int(match["month"]), match["day"])


def _day_and_month_in_either_order(match: Match, scan: ScanContext) -> DatePhrase | None:
    """3/4/2020 is read both ways, day first by preference. With dots, the day is always first."""
    first = _date(match.span(), scan, match["year"], int(match["b"]), match["a"])
    second = _date(match.span(), scan, match["year"], int(match["a"]), match["b"])
    if first and second and match["mark"] != ".":
        return replace(first, alternatives=second.readings)
    return first or second


def _named_month(match: Match, scan: ScanContext) -> DatePhrase | None:
    start, end = match.span()
    if day := _DAY_BEFORE.search(scan.lowered, max(0, start - 12), start):
        start = day.start()
    elif day := _DAY_AFTER.match(scan.lowered, end):
        end = day.end()
    if year := _YEAR_AFTER.match(scan.lowered, end):
        end = year.end()
    is_ordinal = day is not None and day[0][-1].isalpha()
    is_common_word = match[0] in _ALSO_COMMON_WORDS and scan.text[match.start()].islower()
    is_on_a_day = day is not None and scan.lowered.endswith(" on ", 0, start)
    if is_common_word and not (year or is_on_a_day or (is_ordinal and start == match.start())):
        return None
    if not (day or year) and not _is_month_without_number(match, scan):
        return None
    return _date(
        (start, end),
        scan,
        year["year"] if year else None,
        MONTHS[match[0]],
        day["day"] if day else None,
    )


def _range_start(match: Match, scan: ScanContext) -> DatePhrase | None:
    """The first day of "9 to 13 March" borrows the month and the year of the last."""
    if int(match["day"]) >= int(match["last"]):
        return None
    if match["month"] in _ALSO_COMMON_WORDS and scan.text[match.start("month")].islower():
        return None
    year = _YEAR_AFTER.match(scan.lowered, match.end("month"))
    return _date(
        match.span(), scan, year["year"] if year else None, MONTHS[match["month"]], match["day"]
    )


def _is_month_without_number(match: Match, scan: ScanContext) -> bool:
    """Whether a bare month name means the month: "in May", but not "from May" or "May's flat"."""
    if scan.lowered.startswith("'s", match.end()):
        return False
    if match[0] in ALSO_PROPER_NAMES and scan.text[match.start()].isupper():
        return False
    if match[0] in {"may", "june", "april", "august", "jan"} and scan.before(match).endswith(
        ("from ", "by ", " of ")
    ):
        return scan.before(match).endswith(("end of ", "start of ", "beginning of ", "middle of "))
    return bool(_AFTER_PREPOSITION.match(scan.lowered, match.start()))


def _season(match: Match, scan: ScanContext) -> DatePhrase:
    period = _period(scan, int(match["year"]), SEASONS[match["season"]], 1, "season")
    # The winter of a year may be the one that ends in it.
    earlier = period_around(period[0].replace(year=period[0].year - 1), "season")
    return DatePhrase(
        match.span(), *period, "season", "absolute", (earlier,) * (match["season"] == "winter")
    )


def _year(match: Match, scan: ScanContext) -> DatePhrase:
    period = _period(scan, int(match["year"]), 1, 1, "year")
    return DatePhrase(match.span(), *period, "year", "absolute")


def _short_year(match: Match, scan: ScanContext) -> DatePhrase:
    """Resolve '89 to the latest such year that is at most ten years ahead."""
    latest = scan.at.year + 10
    period = _period(scan, latest - (latest - int(match["year"])) % 100, 1, 1, "year")
    return DatePhrase(match.span(), *period, "year", "absolute")


def _day_of_month(match: Match, scan: ScanContext) -> DatePhrase | None:
    periods = []
    for month in (shift(scan.at, "month", count) for count in (-1, 0, 1)):
        with suppress(ValueError):  # no such day
            periods.append(_period(scan, month.year, month.month, int(match["day"]), "day"))
    return scan.most_likely(match.span(), periods, "day", "relative")


def widen_to_week(phrase: DatePhrase, scan: ScanContext) -> DatePhrase:
    """Turn the day in "the week of 2 March" into its whole week. Other phrases are unchanged."""
    lead = _WEEK_OF.match(scan.lowered, phrase.span[0]) if phrase.precision == "day" else None
    if not lead:
        return phrase
    start, end = period_around(shift(phrase.start, "week", -bool(lead["before"])), "week")
    if lead["unit"] == "weekend":
        start = end - timedelta(days=2)
    return DatePhrase((lead.start("lead"), phrase.span[1]), start, end, "week", phrase.form)


RULES: list[Rule] = [
    (regex.compile(rf"{_START}{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?![\d-])"), _numeric),
    (regex.compile(rf"{_START}(?P<year>\d{{4}})/(?P<month>\d\d?)/(?P<day>\d\d?)(?!\d)"), _numeric),
    (
        regex.compile(
            rf"{_START}(?:{_YEAR}[年년] ?)?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日号일])?"
        ),
        _numeric,
    ),
    (
        regex.compile(rf"{_START}(?P<a>\d\d?)(?P<mark>[./-])(?P<b>\d\d?)(?P=mark){_YEAR}"),
        _day_and_month_in_either_order,
    ),
    (regex.compile(any_of(MONTHS)), _named_month),
    (
        regex.compile(
            rf"(?=\d){_START}\b{_DAY}(?= (?:to|until|through|[-–]) (?:the )?(?P<last>\d\d?)"
            rf"(?:st|nd|rd|th)?(?: of)? (?P<month>{any_of(MONTHS)}))"
        ),
        _range_start,
    ),
    (regex.compile(rf"(?P<season>{any_of(SEASONS)})(?: of)? {_YEAR}"), _season),
    (regex.compile(rf"(?=\d)(?<={_PREPOSITION}){_YEAR}\b|{_START}{_YEAR}[年년]"), _year),
    (regex.compile(rf"{_START}{_YEAR}(?='[dt][ae]| yılında| году| में)"), _year),
    (regex.compile(r"'(?<=\b(?:in|since|of) ')(?P<year>\d\d)\b(?!')"), _short_year),
    (
        regex.compile(
            r"the (?<=\b(?:on|by|until|till) the )(?P<day>\d\d?)(?:st|nd|rd|th)"
            r"(?= ?(?:[.,;!?)]|$)| (?:at|and|but|to|so)\b)"
        ),
        _day_of_month,
    ),
]
