"""Gives each assistant's, tool's and system turn of a history the person that it was for."""

from collections.abc import Iterable, Iterator

from memhouse.ingest.v1.ingest_pb2 import Role
from memhouse.wire.addressees import Envelope, with_addressees
from memhouse_history.entries import Entry, Said, sendable
from memhouse_rpc.wire_values import enum_word


def _envelope(entry: Entry) -> Envelope | None:
    if not isinstance(entry, Said):
        return None
    turn = entry.message
    role = enum_word(Role, turn.role, "user")
    return Envelope(
        turn.scope_path, turn.session_id, role, turn.peer_key, turn.with_peer_key, turn.group
    )


def addressed(entries: Iterable[Entry], default_key: str) -> Iterator[Entry]:
    """`default_key` is for a session in which no user speaks. It may be empty."""
    for entry, addressee in with_addressees((entry, _envelope(entry)) for entry in entries):
        if isinstance(entry, Said):
            entry.message.with_peer_key = sendable(default_key) if addressee is None else addressee
        yield entry
