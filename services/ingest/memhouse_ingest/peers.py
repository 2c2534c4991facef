"""Peers are made on first use. A turn rewrites nothing, but fills a missing name in once."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import Unauthenticated
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork

FIND = text("SELECT id, key, name, kind FROM ingest.peers WHERE key = ANY (:keys)")
SAVE = BulkInsert(
    "ingest.peers AS peer",
    "ON CONFLICT (key, account_id) DO UPDATE SET name = coalesce(peer.name, excluded.name) "
    "RETURNING id, key, name, kind",
    id="uuid",
    key="text",
    name="text",
    kind="text",
)


@dataclass(frozen=True, slots=True)
class Peer:
    id: UUID
    key: str
    name: str | None
    kind: str

    @classmethod
    def new(cls, key: str, *, agent: bool) -> "Peer":
        return cls(new_id(), key, None, "agent" if agent else "person")


def tidy_name(name: str) -> str | None:
    return " ".join(name.split()) or None


async def find(uow: UnitOfWork, keys: Collection[str]) -> dict[str, Peer]:
    return {row.key: Peer(**row._asdict()) for row in await uow.rows(FIND, keys=list(keys))}


async def save(uow: UnitOfWork, peers: Mapping[str, Peer]) -> dict[str, Peer]:
    """Return the Peers as stored. Another transaction may have made one first."""
    rows = [
        {"id": peer.id, "key": key, "name": peer.name, "kind": peer.kind}
        for key, peer in sorted(peers.items())
    ]
    return {row.key: Peer(**row._asdict()) for row in await uow.insert(SAVE, rows)}


def require_unerased(own_keys: Iterable[str], known: Mapping[str, Peer]) -> None:
    """A credential is remembered for a moment, in which it must not make its own Peer anew."""
    if any(key not in known for key in own_keys):
        raise Unauthenticated("This credential's Peer has been erased.")
