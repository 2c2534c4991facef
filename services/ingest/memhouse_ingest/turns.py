"""Checks a request and turns it into the turn to store."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST
from memhouse.errors import InvalidArgument
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_ingest.peers import tidy_name
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import enum_word, parse_time
from memhouse_store import scopes
from memhouse_store.ids import new_id


class Turn(NamedTuple):
    id: UUID
    scope_path: str
    session_key: str
    peer_key: str
    peer_named: bool  # false when the key is the caller's own, by default
    is_callers_own: bool
    peer_name: str | None
    role: str
    content: str
    occurred_at: datetime | None
    request_id: str | None
    group: bool
    with_peer_key: str | None
    pinned: bool  # the caller is the speaker, and no trusted relay
    place: str  # its place in the request, as errors name it
    may_differ: bool  # from the stored message with its request id

    @property
    def stored_request_id(self) -> str | None:
        """A pinned caller's ids are their own, so they neither meet nor betray anybody else's."""
        if self.pinned and self.request_id:
            return f"{self.peer_key}\n{self.request_id}"
        return self.request_id

    def request_hash(self, *, addressed: bool = True) -> bytes | None:
        """Without `addressed`, that of the same turn with no `group` and no `with_peer_key`."""
        if not self.request_id:
            return None
        said_at = self.occurred_at and self.occurred_at.isoformat()
        body: list[object] = [
            self.scope_path,
            self.session_key,
            self.peer_key,
            self.peer_name,
            self.role,
            said_at,
        ]
        if addressed and (self.group or self.with_peer_key):
            body += [self.group, self.with_peer_key]
        return hashlib.sha256((json.dumps(body) + self.content).encode()).digest()


def turn_of(request: pb.IngestRequest, caller: Caller) -> Turn:
    return _turn(request, caller, _writable(request.scope_path, caller, ""), "", may_differ=False)


def turns_of(batch: Sequence[pb.IngestRequest], caller: Caller, *, may_differ: bool) -> list[Turn]:
    turns, paths = [], {}
    for at, request in enumerate(batch):
        place, asked = f"messages[{at}].", request.scope_path
        if asked not in paths:
            paths[asked] = _writable(asked, caller, place)
        turns.append(_turn(request, caller, paths[asked], place, may_differ=may_differ))
    return turns


def _writable(asked: str, caller: Caller, place: str) -> str:
    scope_path = scopes.parse(asked, f"{place}scope_path")
    caller.require(PERMISSION_INGEST, scope_path, f"{place}scope_path")
    return scope_path


def _turn(
    request: pb.IngestRequest, caller: Caller, scope_path: str, place: str, *, may_differ: bool
) -> Turn:
    peer_key = caller.acting_key(request.peer_key, f"{place}peer_key")
    if not peer_key:
        raise InvalidArgument(
            f"{place}peer_key is required: this credential has no Peer of its own to speak as.",
            f"{place}peer_key",
        )
    with_peer_key = request.with_peer_key and caller.acting_key(
        request.with_peer_key, f"{place}with_peer_key"
    )
    is_theirs = request.peer_key in ("", peer_key)  # a signed-in person may have named another
    return Turn(
        id=new_id(),
        scope_path=scope_path,
        session_key=request.session_id,
        peer_key=peer_key,
        peer_named=bool(request.peer_key),
        is_callers_own=peer_key == caller.peer_key,
        peer_name=tidy_name(request.peer_name) if is_theirs else None,
        role=enum_word(pb.Role, request.role, "user"),
        content=request.content,
        occurred_at=parse_time(request.occurred_at, f"{place}occurred_at"),
        request_id=request.request_id or None,
        group=request.group,
        with_peer_key=with_peer_key or None,
        pinned=caller.pinned,
        place=place,
        may_differ=may_differ,
    )
