"""Validates ingest requests, and converts each into the `Turn` that is stored."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_INGEST
from memhouse.errors import InvalidArgument
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_ingest.peers import collapse_whitespace
from memhouse_rpc.caller import Caller
from memhouse_rpc.stored_tags import UNTAGGED, StoredTags
from memhouse_rpc.wire_values import enum_word, parse_time
from memhouse_store import scopes
from memhouse_store.ids import new_id


class Turn(NamedTuple):
    """A validated message, before its Peer and its session are looked up."""

    id: UUID
    scope_path: str
    session_key: str  # the request's `session_id`
    peer_key: str
    peer_key_given: bool  # false if the request had none, and it defaulted to the caller's
    is_callers_own: bool  # `peer_key` is that of the credential's own Peer
    peer_name: str | None
    role: str
    content: str
    occurred_at: datetime | None
    request_id: str | None
    group: bool
    with_peer_key: str | None
    tagged: StoredTags
    pinned: bool  # the credential can speak only as its own Peer, so it is not a trusted relay
    field_prefix: str  # for field names in errors, such as "messages[3]."
    may_differ: bool  # a replay whose body differs from the stored message's is not an error

    @property
    def is_empty(self) -> bool:
        """Whether it has nothing to store, as when a message held only an image."""
        return not self.content or self.content.isspace()

    @property
    def person_key(self) -> str:
        """The person who speaks in it, or to whom it replies, as far as the request says."""
        is_own = self.pinned or (self.role == "user" and self.peer_key_given)
        return self.peer_key if is_own else self.with_peer_key or self.peer_key

    @property
    def stored_request_id(self) -> str | None:
        """Each person has their own ids, which neither match nor reveal anyone else's.

        A group's resent history is the exception, as it may since have been mapped to other keys.
        """
        is_group_history = self.group and self.may_differ and not self.pinned
        return self.request_id and self.request_id_of("" if is_group_history else self.person_key)

    def request_id_of(self, peer_key: str) -> str:
        """Its request id among that Peer's. The key is hashed, since the row may outlive them."""
        return f"{hashlib.sha256(peer_key.encode()).hexdigest()[:16]}\n{self.request_id}"

    def request_hash(self, *, addressed: bool = True) -> bytes | None:
        """The hash that tells a retry from another message with the same `request_id`.

        With `addressed=False`, it leaves out `group` and `with_peer_key`.
        """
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
        if self.tagged != UNTAGGED:
            body.append(self.tagged.canonical())
        return hashlib.sha256((json.dumps(body) + self.content).encode()).digest()


def parse_turn(request: pb.IngestRequest, caller: Caller) -> Turn:
    return _build_turn(
        request, caller, _require_writable(request.scope_path, caller, ""), "", may_differ=False
    )


def parse_turns(
    batch: Sequence[pb.IngestRequest], caller: Caller, *, may_differ: bool
) -> list[Turn]:
    turns, paths = [], {}
    for index, request in enumerate(batch):
        field_prefix, requested = f"messages[{index}].", request.scope_path
        if requested not in paths:
            paths[requested] = _require_writable(requested, caller, field_prefix)
        turns.append(
            _build_turn(request, caller, paths[requested], field_prefix, may_differ=may_differ)
        )
    return turns


def _require_writable(requested: str, caller: Caller, field_prefix: str) -> str:
    """Return the parsed scope path, if the caller may ingest there."""
    scope_path = scopes.parse(requested, f"{field_prefix}scope_path")
    caller.require(PERMISSION_INGEST, scope_path, f"{field_prefix}scope_path")
    return scope_path


def _build_turn(
    request: pb.IngestRequest,
    caller: Caller,
    scope_path: str,
    field_prefix: str,
    *,
    may_differ: bool,
) -> Turn:
    peer_key = caller.acting_key(request.peer_key, f"{field_prefix}peer_key")
    if not peer_key:
        field = f"{field_prefix}peer_key"
        raise InvalidArgument(
            f"{field} is required: this credential has no Peer of its own to speak as.", field
        )
    with_peer_key = request.with_peer_key and caller.acting_key(
        request.with_peer_key, f"{field_prefix}with_peer_key"
    )
    name_applies = request.peer_key in ("", peer_key)  # a signed-in person may name someone else
    return Turn(
        id=new_id(),
        scope_path=scope_path,
        session_key=request.session_id,
        peer_key=peer_key,
        peer_key_given=bool(request.peer_key),
        is_callers_own=peer_key == caller.peer_key,
        peer_name=collapse_whitespace(request.peer_name) if name_applies else None,
        role=enum_word(pb.Role, request.role, "user"),
        content=request.content,
        occurred_at=parse_time(request.occurred_at, f"{field_prefix}occurred_at"),
        request_id=request.request_id or None,
        group=request.group,
        with_peer_key=with_peer_key or None,
        tagged=StoredTags.of(request),
        pinned=caller.pinned,
        field_prefix=field_prefix,
        may_differ=may_differ,
    )
