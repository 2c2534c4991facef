"""Finds Peers, and creates them on first use. A missing name is filled in, but none is replaced."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from memhouse.errors import Unauthenticated
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


@dataclass(frozen=True, slots=True)
class Peer:
    """A person or an agent, known by a key that is unique in its Account."""

    id: UUID
    key: str
    name: str | None
    kind: str

    @classmethod
    def new(cls, key: str, *, agent: bool) -> "Peer":
        return cls(new_id(), key, None, "agent" if agent else "person")


SELECT_PEERS = Query(Peer, "SELECT id, key, name, kind FROM ingest.peers WHERE key = ANY (:keys)")
UPSERT_PEERS = BulkInsert(
    "ingest.peers AS peer",
    "ON CONFLICT (key, account_id) DO UPDATE SET name = coalesce(peer.name, excluded.name)",
    id="uuid",
    key="text",
    name="text",
    kind="text",
).returning(Peer, "id, key, name, kind")


def collapse_whitespace(name: str) -> str | None:
    return " ".join(name.split()) or None


async def find(uow: UnitOfWork, keys: Collection[str]) -> dict[str, Peer]:
    return {peer.key: peer for peer in await uow.rows(SELECT_PEERS, keys=list(keys))}


async def save(uow: UnitOfWork, peers: Mapping[str, Peer]) -> dict[str, Peer]:
    """Return the Peers as stored, by key. Another transaction may have created one first."""
    rows = [
        {"id": peer.id, "key": key, "name": peer.name, "kind": peer.kind}
        for key, peer in sorted(peers.items())
    ]
    return {peer.key: peer for peer in await uow.insert_returning(UPSERT_PEERS, rows)}


def require_not_erased(own_keys: Iterable[str], known: Mapping[str, Peer]) -> None:
    """Refuse a credential whose own Peer is gone.

    It stays in the authentication cache for a moment after the erasure, and must not recreate
    the Peer in that time.
    """
    if any(key not in known for key in own_keys):
        raise Unauthenticated("This credential's Peer has been erased.")
