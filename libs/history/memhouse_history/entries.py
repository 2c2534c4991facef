"""The entries that every history reader yields, and the options that every reader takes."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import ValidationError

from memhouse.errors import InvalidArgument
from memhouse.governance.v1.memory_pb2 import BackfillNote
from memhouse.ingest.v1.ingest_pb2 import IngestRequest
from memhouse.wire import field_limits, names
from memhouse.wire.json_codec import request_of
from memhouse_rpc.wire_values import parse_time
from memhouse_store import scopes

NAMELESS = "user"  # the Peer of a person whom neither the file nor the caller names


class Unreadable(Exception):
    """The history as a whole cannot be read: its format is unknown, or it is damaged."""


@dataclass(frozen=True, slots=True)
class Said:
    """A message to ingest. `place` is its file and line, for error reports."""

    place: str
    message: IngestRequest
    is_dated: bool = True  # False if it has no time of its own, so it may differ between runs


@dataclass(frozen=True, slots=True)
class Noted:
    """A note to store as given. `place` and `is_dated` are as in `Said`."""

    place: str
    request: BackfillNote
    is_dated: bool
    dropped: tuple[str, ...]  # the tags and metadata that are over the API's limits


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning about the history as a whole. A repeated one is shown once."""

    text: str


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A record that cannot be ingested: where it is, and why."""

    place: str
    cause: str

    @classmethod
    def of(cls, place: str, invalid: ValidationError) -> "BadRecord":
        """Describe the first validation error, without quoting the record's content."""
        fault = invalid.errors()[0]
        name = ".".join(map(str, fault["loc"])) or "The record"
        problem = "is missing" if fault["type"] == "missing" else "is not valid"
        return cls(place, f"{name} {problem}.")


@dataclass(frozen=True, slots=True)
class NoMessage:
    """A record without any text to ingest, such as a join notice, a hidden node or a picture."""


@dataclass(frozen=True, slots=True)
class PrivateScope:
    """A scope to restrict to its members. It is yielded before any of the scope's messages."""

    place: str
    path: str
    member_keys: frozenset[str]


@dataclass(frozen=True, slots=True)
class SharedScope:
    """A public channel's scope, to be shared. It is yielded before any of the scope's messages."""

    path: str


Entry = Said | Noted | Notice | BadRecord | NoMessage | PrivateScope | SharedScope


@dataclass(frozen=True, slots=True)
class Choices:
    """The caller's options: defaults for what the files leave out, and a mapping of speakers."""

    scope_path: str | None = None
    peer_key: str | None = None
    peer_name: str | None = None
    session: str | None = None
    at: datetime | None = None
    speakers: Mapping[str, str] = field(default_factory=dict)  # Peers' keys, by the file's ids
    group: bool = False  # the default for conversations that the file does not mark

    def key_of(self, speaker_id: str) -> str:
        return self.speakers.get(speaker_id, speaker_id)

    @property
    def person(self) -> dict[str, str]:
        """The default speaker's key and name.

        There is always a name, because a turn without one gives no facts, and cannot be sent again
        with a name later.
        """
        name = self.peer_name or self.peer_key or NAMELESS.title()
        return {"peer_key": self.peer_key or NAMELESS, "peer_name": name}


def sendable(key: str) -> str:
    """Clean a key that the API would refuse. Leave others alone: they may be stored as they are."""
    return names.clean(key) if names.first_invisible(names.normalise(key)) else key


def sendable_path(path: str) -> str:
    """Clean each segment. One that ends up empty becomes a space, so `scopes.parse` refuses it."""
    return "/".join(level and (sendable(level) or " ") for level in path.lstrip().split("/"))


def _clean_names(message: IngestRequest) -> None:
    if message.peer_key and not names.clean(message.peer_key):
        raise InvalidArgument("peer_key may not be blank.", "peer_key")
    message.peer_key = sendable(message.peer_key)
    message.with_peer_key = sendable(message.with_peer_key)
    message.session_id = sendable(message.session_id)
    message.peer_name = sendable(names.collapse_whitespace(message.peer_name))
    field_limits.enforce(message)


def message_entry(
    place: str, fields: Mapping[str, object], *, is_dated: bool = True
) -> Said | BadRecord:
    """Validate a message as the API would, so that one bad record cannot fail a whole batch."""
    try:
        message = request_of(IngestRequest, fields)
        if not message.content.strip():
            raise InvalidArgument("content is required.", "content")
        message.scope_path = scopes.parse(sendable_path(message.scope_path))
        _clean_names(message)
        parse_time(message.occurred_at, "occurred_at")
    except InvalidArgument as invalid:
        return BadRecord(place, str(invalid))
    return Said(place, message, is_dated)


def with_tags(entry: Entry, extra: IngestRequest) -> Entry:
    """Add the tags and metadata of `extra` to a message or a note, which keeps its own values."""
    if not isinstance(entry, Said | Noted):
        return entry
    message = entry.message if isinstance(entry, Said) else entry.request.note
    message.tags.extend([tag for tag in extra.tags if tag not in message.tags])
    for key in extra.metadata.keys() - message.metadata.keys():
        message.metadata[key].CopyFrom(extra.metadata[key])
    try:
        field_limits.enforce(message)
    except InvalidArgument as invalid:
        return BadRecord(entry.place, str(invalid))
    return entry


def own_scope_path(root: str, peer_key: str) -> str:
    """A private scope's path outlasts an erasure, so it does not hold the person's key."""
    return f"{root}/{fingerprint(peer_key)[:8]}"


def fingerprint(*parts: object) -> str:
    """Hash values for a request id. Changing this would store old histories a second time."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
