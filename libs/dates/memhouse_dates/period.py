"""A date phrase, and the calendar period that it stands for."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta

from memhouse_dates.tense import Tense

Precision = Literal["day", "week", "month", "season", "year"]
Form = Literal["absolute", "relative", "elapsed"]
Period = tuple[datetime, datetime]

_MONTHS = {"month": 1, "season": 3, "year": 12}
_DAYS = {"day": 1, "week": 7}


@dataclass(frozen=True, slots=True)
class DatePhrase:
    """A period that a text names, in the UTC offset of the text's message.

    An `elapsed` phrase, such as "for six months", gives the period in which something began,
    provided that it still goes on: the caller judges the tense.
    """

    span: tuple[int, int]  # code points into the text, without a leading "on" or "in"
    start: datetime  # midnight on the first day
    end: datetime  # midnight after the last day
    precision: Precision  # a weekend is a `week` of two days
    form: Form
    alternatives: tuple[Period, ...] = ()  # less likely readings, as of "Friday" or "in March"
    tense: Tense = Tense.UNKNOWN  # by which the readings were ranked

    @property
    def readings(self) -> tuple[Period, ...]:
        """Every period that the phrase may mean, the most likely first."""
        return ((self.start, self.end), *self.alternatives)


def shift(moment: datetime, unit: Precision, count: int) -> datetime:
    if unit in _DAYS:
        return moment + timedelta(days=_DAYS[unit] * count)
    return moment + relativedelta(months=_MONTHS[unit] * count)


def period_around(moment: datetime, unit: Precision) -> Period:
    """The day, week (from Monday), month, season (from March, June…) or year of a moment."""
    start = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit == "week":
        start -= timedelta(days=start.weekday())
    elif unit == "month":
        start = start.replace(day=1)
    elif unit == "season":
        start = shift(start.replace(day=1), "month", -(start.month % 3))
    elif unit == "year":
        start = start.replace(month=1, day=1)
    return start, shift(start, unit, 1)
