"""A date phrase, and the calendar period that it stands for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Precision = Literal["day", "week", "month", "season", "year"]
Form = Literal["absolute", "relative", "elapsed"]


@dataclass(frozen=True, slots=True)
class DatePhrase:
    """A period that a text names, in the offset of the message.

    An `elapsed` phrase, such as "for six months", gives the period in which something began,
    provided that it still goes on: the caller judges the tense.
    """

    span: tuple[int, int]  # code points into the text, without a leading "on" or "in"
    start: datetime  # midnight on the first day
    end: datetime  # midnight after the last day
    precision: Precision  # a weekend is a `week` of two days
    form: Form
