"""Sets `with_peer_key` on a history's assistant, tool and system turns."""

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


def add_addressees(entries: Iterable[Entry], default_key: str) -> Iterator[Entry]:
    """Address each reply to the nearest user of its session, or else to `default_key`, if any."""
    for entry, addressee in with_addressees((entry, _envelope(entry)) for entry in entries):
        if isinstance(entry, Said):
            entry.message.with_peer_key = sendable(default_key) if addressee is None else addressee
        yield entry
