"""Makes API keys, which are shown once and stored as a hash."""

import hashlib
import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.ids import new_id
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork

KEY_PREFIX = "mh_"
# The API keys that a new Account gets: each one's role, and the key of its Peer.
FIRST_KEYS = {"member": "memhouse-agent", "admin": "memhouse-admin"}

INSERT_KEY = Statement("""
    INSERT INTO admin.credentials (id, name, secret_hash, peer_id, pinned, grants)
    VALUES (:id, :name, :secret_hash, :peer_id, :pinned, :grants ::jsonb)
""")


@dataclass(frozen=True, slots=True)
class KeyHolder:
    """Whom a new API key is for. A `pinned` key can act for no Peer but its own."""

    name: str
    peer_id: str | None
    grants: Sequence[Mapping[str, str | None]]
    pinned: bool = False


def new_key() -> str:
    return KEY_PREFIX + secrets.token_urlsafe(32)


def hash_key(key: str) -> bytes:
    # A key is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(key.encode()).digest()


async def add_key(uow: UnitOfWork, holder: KeyHolder, actor: str) -> tuple[UUID, str]:
    """Create a key, and return its id and its secret."""
    key_id, secret = new_id(), new_key()
    await uow.execute(
        INSERT_KEY,
        id=key_id,
        name=holder.name,
        secret_hash=hash_key(secret),
        peer_id=holder.peer_id,
        pinned=holder.pinned,
        grants=json.dumps(holder.grants),
    )
    detail = {"peer_id": holder.peer_id, "pinned": holder.pinned, "grants": len(holder.grants)}
    uow.audit(AuditEntry(actor, "key.created", key_id, detail=detail))
    return key_id, secret


async def add_first_keys(uow: UnitOfWork, peer_ids: Mapping[str, str], actor: str) -> list[str]:
    """Create the `FIRST_KEYS`, and return their secrets. `peer_ids` maps Peers' keys to ids."""
    holders = (
        KeyHolder(role, peer_ids[peer_key], [{"scope_path": scopes.ROOT, "role": role}])
        for role, peer_key in FIRST_KEYS.items()
    )
    return [(await add_key(uow, holder, actor))[1] for holder in holders]
