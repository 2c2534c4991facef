"""What reading a history gives, and what it is told about what the files leave out."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import ValidationError

from memhouse.errors import InvalidArgument
from memhouse.ingest.v1.ingest_pb2 import IngestRequest
from memhouse.wire import field_limits, names
from memhouse.wire.json_codec import request_of
from memhouse_rpc.wire_values import parse_time
from memhouse_store import scopes

NAMELESS = "user"  # the Peer of a person whom neither the file nor the caller names


class Unreadable(Exception):
    """Nothing of the history can be read."""


@dataclass(frozen=True, slots=True)
class Said:
    place: str
    message: IngestRequest
    is_dated: bool = True  # or its time is only its file's, which may change


@dataclass(frozen=True, slots=True)
class BadRecord:
    place: str
    cause: str

    @classmethod
    def of(cls, place: str, invalid: ValidationError) -> "BadRecord":
        fault = invalid.errors()[0]
        name = ".".join(map(str, fault["loc"])) or "The record"
        problem = "is missing" if fault["type"] == "missing" else "is not valid"
        return cls(place, f"{name} {problem}.")


@dataclass(frozen=True, slots=True)
class NoMessage:
    """A record with nothing said in it, such as a join, a hidden node or a lone picture."""


@dataclass(frozen=True, slots=True)
class PrivateScope:
    """It comes before any of its messages."""

    place: str
    path: str
    member_keys: frozenset[str]


@dataclass(frozen=True, slots=True)
class SharedScope:
    """A public channel's. It comes before any of its messages."""

    path: str


Entry = Said | BadRecord | NoMessage | PrivateScope | SharedScope


@dataclass(frozen=True, slots=True)
class Choices:
    scope_path: str | None = None
    peer_key: str | None = None
    peer_name: str | None = None
    session: str | None = None
    at: datetime | None = None
    speakers: Mapping[str, str] = field(default_factory=dict)  # Peers' keys, by the file's ids
    group: bool = False  # for the conversations of which the file does not say

    def key_of(self, speaker_id: str) -> str:
        return self.speakers.get(speaker_id, speaker_id)

    @property
    def person(self) -> dict[str, str]:
        """A turn with no name would give no facts, and cannot be sent again with one."""
        name = self.peer_name or self.peer_key or NAMELESS.title()
        return {"peer_key": self.peer_key or NAMELESS, "peer_name": name}


def sendable(key: str) -> str:
    """Clean a key that the API would refuse. Any other stays, as it may be stored as it is."""
    return names.clean(key) if names.first_invisible(names.normalise(key)) else key


def sendable_path(path: str) -> str:
    """A level of which nothing is left is kept as a space, which `scopes.parse` refuses."""
    return "/".join(level and (sendable(level) or " ") for level in path.lstrip().split("/"))


def _clean_names(message: IngestRequest) -> None:
    if message.peer_key and not names.clean(message.peer_key):
        raise InvalidArgument("peer_key may not be blank.", "peer_key")
    message.peer_key = sendable(message.peer_key)
    message.with_peer_key = sendable(message.with_peer_key)
    message.session_id = sendable(message.session_id)
    message.peer_name = sendable(names.collapse_whitespace(message.peer_name))
    field_limits.enforce(message)


def said(place: str, fields: Mapping[str, object], *, is_dated: bool = True) -> Said | BadRecord:
    """The fields are held to the API's rules here, so that one bad record cannot fail a batch."""
    try:
        message = request_of(IngestRequest, fields)
        message.scope_path = scopes.parse(sendable_path(message.scope_path))
        _clean_names(message)
        parse_time(message.occurred_at, "occurred_at")
    except InvalidArgument as invalid:
        return BadRecord(place, str(invalid))
    return Said(place, message, is_dated)


def fingerprint(*parts: object) -> str:
    """Request ids are made from these, so a change here would store old histories twice."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
