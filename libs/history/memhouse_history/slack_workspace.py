"""The lists in a Slack export: its people, and its conversations."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cached_property
from typing import TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, Field, ValidationError

from memhouse_history.entries import BadRecord
from memhouse_history.files import HistoryFile
from memhouse_history.json_records import read_records

USER_FILES = ("users.json", "org_users.json")
PUBLIC, PRIVATE, DIRECT, GROUPS = CONVERSATION_FILES = (
    "channels.json",
    "groups.json",
    "dms.json",
    "mpims.json",
)

Model = TypeVar("Model", bound=BaseModel)


class Profile(BaseModel):
    """A user's names."""

    real_name: str | None = None
    display_name: str | None = None
    name: str | None = None

    @property
    def best_name(self) -> str | None:
        return self.real_name or self.display_name or self.name


class User(Profile):
    """An entry of users.json."""

    id: str
    profile: Profile | None = None
    is_bot: bool | None = None
    tz: str | None = None
    tz_offset: int | None = Field(None, gt=-86_400, lt=86_400)

    @property
    def best_name(self) -> str | None:
        return self.real_name or (self.profile and self.profile.best_name) or self.name

    @cached_property
    def zone(self) -> tzinfo:
        """Prefer the named zone: `tz_offset` is only the offset on the day of the export."""
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return ZoneInfo(self.tz or "")
        return timezone(timedelta(seconds=self.tz_offset)) if self.tz_offset else UTC


class Conversation(BaseModel):
    """A channel, a private channel, a direct message or a group direct message."""

    id: str
    name: str | None = None
    members: list[str] | None = None
    is_private: bool | None = None


def read_models(
    files: Mapping[str, HistoryFile], name: str, model: type[Model]
) -> Iterator[tuple[str, Model] | BadRecord]:
    """Yield each record of the named file, if it exists, as its location and a validated model."""
    for record in read_records(files[name]) if name in files else ():
        if isinstance(record, BadRecord):
            yield record
            continue
        try:
            yield record.place, model.model_validate(record.value)
        except ValidationError as invalid:
            yield BadRecord.of(record.place, invalid)
