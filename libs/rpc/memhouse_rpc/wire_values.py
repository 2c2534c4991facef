"""Converts ids, times, enums and page tokens between their wire form and Python values."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta, timezone
from typing import Any, Protocol
from uuid import UUID

from google.protobuf.descriptor import EnumDescriptor

from memhouse.errors import InvalidArgument, NotFound
from memhouse.wire.enums import numbers, words

DEFAULT_PAGE_SIZE = 100
ISO_SHAPE = re.compile(r"[\dW-]{7,10}([Tt ]|$)")  # Python would take any separator


class ProtoEnum(Protocol):
    """A generated protobuf enum, such as `knowledge_pb2.State`."""

    DESCRIPTOR: EnumDescriptor


def enum_word(enum: ProtoEnum, number: int, default: str = "") -> str:
    """The lower-case name of an enum's value, as JSON and the database spell it."""
    return words(enum.DESCRIPTOR).get(number, default)


def enum_number(enum: ProtoEnum, word: str) -> Any:
    return numbers(enum.DESCRIPTOR)[word]


def parse_id(value: str, noun: str) -> UUID:
    """Parse a UUID. A malformed id raises `NotFound`, just as an unknown one does."""
    try:
        return UUID(value)
    except ValueError:
        raise not_found(noun) from None


def format_id(value: UUID | None) -> str | None:
    return str(value) if value else None


def not_found(noun: str) -> NotFound:
    return NotFound(f"There is no such {noun}.")


def parse_time(value: str, field: str) -> datetime | None:
    """Parse ISO 8601. An empty string is None, and a time without an offset is in UTC."""
    if not value:
        return None
    try:
        if not ISO_SHAPE.match(value):
            raise ValueError
        moment = datetime.fromisoformat(value)
    except ValueError:
        raise InvalidArgument(
            f"{field} must be ISO 8601, as in 2026-03-01T09:00:00+01:00.", field
        ) from None
    if not 1 < moment.year < 9999:  # or converting to another offset could overflow
        raise InvalidArgument(f"{field} must be in the years 0002 to 9998.", field)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse_end_time(value: str, field: str) -> datetime | None:
    """Parse an inclusive upper bound. A date alone is the end of that day, in UTC."""
    moment = parse_time(value, field)
    if moment and len(value) <= len("2026-03-01") and "T" not in value.upper():
        return datetime.combine(moment, time.max, UTC)
    return moment


def parse_as_of(value: str) -> datetime | None:
    return parse_end_time(value, "as_of")


def offset_seconds(moment: datetime) -> int:
    return int((moment.utcoffset() or timedelta()).total_seconds())


def at_offset(moment: datetime, seconds: int) -> datetime:
    return moment.astimezone(timezone(timedelta(seconds=seconds)))


def format_time(moment: datetime | None, offset: int = 0) -> str | None:
    return at_offset(moment, offset).isoformat() if moment else None


class Page:
    """Keyset pagination by id. Select `id > :after ORDER BY id LIMIT :fetch`.

    With `descending`, select `id < :after ORDER BY id DESC`.
    """

    def __init__(self, size: int, token: str, *, descending: bool = False) -> None:
        self.size = size or DEFAULT_PAGE_SIZE
        self.fetch = self.size + 1
        try:
            self.after = UUID(token) if token else UUID(int=2**128 - 1 if descending else 0)
        except ValueError:
            raise InvalidArgument(
                "page_token must be the next_page_token of an earlier answer.", "page_token"
            ) from None

    def next_token(self, rows: Sequence[Any]) -> str:
        return str(rows[self.size - 1].id.hex) if len(rows) > self.size else ""
