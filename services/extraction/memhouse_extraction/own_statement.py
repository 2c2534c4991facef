"""One thing that a person has said of themselves or their own affairs, stored or only proposed."""

from dataclasses import dataclass, fields
from datetime import datetime
from operator import attrgetter
from typing import Literal, NamedTuple
from uuid import UUID

# Why a statement may replace an earlier one.
UpdateCue = Literal[
    "value",  # it gives an attribute that has one value at a time, such as a home or an age
    "change",  # it tells of a change or an ending
    "correction",  # its speaker said it to mend a mistake
    "flagged",  # a model or the scorer says that it may, and the rules alone must not decide
]

_NO_MESSAGE = UUID(int=0)


@dataclass(slots=True, eq=False)  # not frozen, which would triple the cost of reading a memory
class OwnStatement:
    """A statement as it is compared with its speaker's others."""

    id: UUID | None  # None for a proposal
    message_id: UUID | None  # a proposal's; of a stored one, given only to break a tie in time
    text: str
    speaker_name: str
    is_about_speaker: bool  # if not, it has no subject
    kind: str
    sensitivity: str
    said_at: datetime  # when it was last said
    relevant_from: datetime | None = None
    relevant_until: datetime | None = None
    cue: UpdateCue | None = None
    is_current: bool = True  # a proposal, or a stored statement that is placed
    outdated_at: datetime | None = None
    changed_at: datetime | None = None  # when it was last stored or repeated
    alias: str = ""  # stands for it in a prompt

    @property
    def order(self) -> tuple[datetime, UUID]:
        """Sorts a speaker's statements from the earliest word to the latest."""
        return self.said_at, self.message_id or _NO_MESSAGE

    @property
    def was_placed(self) -> bool:
        return self.is_current or self.outdated_at is not None

    def with_alias(self, alias: str) -> "OwnStatement":
        """As `dataclasses.replace` would, but faster: each message needs twenty."""
        copy = OwnStatement(*_ALL_FIELDS(self))
        copy.alias = alias
        return copy

    def held_at(self, moment: datetime) -> bool:
        """Whether it holds now, or was outdated only after that moment."""
        return self.is_current or (self.outdated_at is not None and self.outdated_at > moment)


_ALL_FIELDS = attrgetter(*(field.name for field in fields(OwnStatement)))


class Replacement(NamedTuple):
    """A person's earlier statement, and their later one that takes its place."""

    earlier: OwnStatement
    later: OwnStatement

    @property
    def texts(self) -> tuple[str, str]:
        return self.earlier.text, self.later.text

    @classmethod
    def between(cls, one: OwnStatement, other: OwnStatement) -> "Replacement":
        return cls(one, other) if one.order <= other.order else cls(other, one)


class Forgetting(NamedTuple):
    """A request to forget a statement, and the request's place in its message."""

    statement: OwnStatement
    span: tuple[int, int]
