"""Reads, in one round trip, all that is stored and that decides how some turns are accepted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from pydantic_core import from_json, to_json

from memhouse_ingest.idempotency import StoredRequest, request_ids_of
from memhouse_ingest.peers import Peer
from memhouse_ingest.session_routing import Session, SessionName
from memhouse_ingest.turns import Turn
from memhouse_rpc.scope_access import folded_lineage
from memhouse_store import scopes
from memhouse_store.database import Store
from memhouse_store.ids import as_uuid
from memhouse_store.sql import Query

READ_CONTEXT = Query(str, "SELECT routines.turn_context(:service, :account, :wanted)")


@dataclass(frozen=True, slots=True)
class TurnContext:
    """It is read without locks. The write looks up `wanted` again, and must get `found`."""

    wanted: str
    found: str
    peers: Mapping[str, Peer]  # by key: the speakers and addressees that exist
    sessions: Mapping[SessionName, Mapping[str, Session]]  # by name, and then by `owner_key`
    requests: Sequence[StoredRequest]
    closed: set[tuple[str, str]]  # pinned callers' keys, with the paths that are private to others


def _people_by_session(turns: Sequence[Turn]) -> dict[SessionName, set[str]]:
    """The keys of all whose session a turn may go to, which depends on the kinds of their Peers."""
    people: dict[SessionName, set[str]] = {}
    for turn in turns:
        keys = people.setdefault((turn.scope_path, turn.session_key), set())
        keys.add(turn.peer_key)
        if turn.with_peer_key:
            keys.add(turn.with_peer_key)
    return people


def _wanted(account_id: UUID, turns: Sequence[Turn], people: Mapping[SessionName, set[str]]) -> str:
    wanted: dict[str, object] = {
        "peer_keys": set().union(*people.values()),
        "sessions": [
            {"place": at, "scope_id": scopes.id_of(account_id, path), "key": key, "people": keys}
            for at, ((path, key), keys) in enumerate(people.items())
        ],
    }
    if request_ids := request_ids_of(turns):
        wanted["request_ids"] = request_ids
    if pinned := {(turn.peer_key, turn.scope_path) for turn in turns if turn.pinned}:
        wanted["pinned"] = [
            {"peer_key": key, "path": path, **folded_lineage(account_id, path)}
            for key, path in pinned
        ]
    return to_json(wanted).decode()


async def read_context(store: Store, account_id: UUID, turns: Sequence[Turn]) -> TurnContext:
    people = _people_by_session(turns)
    wanted, names = _wanted(account_id, turns, people), list(people)
    (found,) = await store.call(account_id, READ_CONTEXT, wanted=wanted)
    peers, session_rows, requests, closed = (
        rows or () for rows in from_json(found, cache_strings=False)
    )
    sessions: dict[SessionName, dict[str, Session]] = {name: {} for name in names}
    for place, session_id, owner_key, is_group, has_participants, keys in session_rows:
        scope_id = scopes.id_of(account_id, names[place][0])
        sessions[names[place]][owner_key] = Session(
            as_uuid(session_id), scope_id, owner_key, is_group, has_participants, frozenset(keys)
        )
    return TurnContext(
        wanted,
        found,
        {key: Peer(as_uuid(peer_id), key, name, kind) for peer_id, key, name, kind in peers},
        sessions,
        [
            StoredRequest(request_id, digest and bytes.fromhex(digest), as_uuid(id_), *rest)
            for request_id, digest, id_, *rest in requests
        ],
        {(key, path) for key, path in closed},
    )
