"""API keys: made once, stored as a hash, and revocable."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import Row, text

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.errors import Conflict, InvalidArgument
from memhouse_rpc.authentication import hash_key, new_key
from memhouse_rpc.values import Page, format_time, not_found, number, word
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork

ADD = text("""
    INSERT INTO admin.credentials (id, name, secret_hash, peer_id, pinned, grants)
    VALUES (:id, :name, :secret_hash, :peer_id, :pinned, :grants ::jsonb)
""")
PAGE = text("""
    SELECT c.*, (SELECT key FROM ingest.published_peers WHERE id = c.peer_id) AS peer_key
    FROM admin.credentials c WHERE id > :after ORDER BY id LIMIT :fetch
""")
TAKE_TURNS = text("SELECT FROM admin.accounts FOR NO KEY UPDATE")
FIND = text("SELECT revoked_at FROM admin.credentials WHERE id = :id")
ADMIN_LEFT = text("""
    SELECT true FROM admin.credentials WHERE revoked_at IS NULL
       AND grants @> '[{"scope_path": "/", "role": "admin"}]' AND NOT grants @> '[{"role": null}]'
    LIMIT 1
""")
REVOKE = text("UPDATE admin.credentials SET revoked_at = now() WHERE id = :id")

Grant = dict[str, str | None]  # a scope_path and a role. A deny has no role.


@dataclass(frozen=True, slots=True)
class KeyHolder:
    name: str
    peer_id: str | None
    grants: Sequence[Grant]
    pinned: bool = False


def grants_of(request: pb.CreateKeyRequest) -> list[Grant]:
    grants: list[Grant] = []
    for at, grant in enumerate(request.grants):
        place = f"grants[{at}]"
        if bool(grant.role) == grant.deny:
            raise InvalidArgument(f"{place} must have either a role or deny.", place)
        path = scopes.parse(grant.scope_path, f"{place}.scope_path")
        grants.append({"scope_path": path, "role": word(pb.Role, grant.role) or None})
    return grants


async def add_key(uow: UnitOfWork, holder: KeyHolder, actor: str) -> pb.CreateKeyResponse:
    key_id, secret = new_id(), new_key()
    await uow.execute(
        ADD,
        id=key_id,
        name=holder.name,
        secret_hash=hash_key(secret),
        peer_id=holder.peer_id,
        pinned=holder.pinned,
        grants=json.dumps(holder.grants),
    )
    detail = {"peer_id": holder.peer_id, "pinned": holder.pinned, "grants": len(holder.grants)}
    uow.audit(AuditEntry(actor, "key.created", key_id, detail=detail))
    return pb.CreateKeyResponse(key_id=str(key_id), api_key=secret)


async def list_keys(uow: UnitOfWork, page: Page) -> pb.ListKeysResponse:
    rows = await uow.rows(PAGE, after=page.after, fetch=page.fetch)
    return pb.ListKeysResponse(
        keys=map(_key, rows[: page.size]), next_page_token=page.next_token(rows)
    )


def _key(row: Row[Any]) -> pb.Key:
    return pb.Key(
        id=str(row.id),
        name=row.name,
        peer_key=row.peer_key,
        pinned=row.pinned,
        grants=[
            pb.Grant(
                scope_path=grant["scope_path"],
                role=grant["role"] and number(pb.Role, grant["role"]),
                deny=not grant["role"],
            )
            for grant in row.grants
        ],
        created_at=row.created_at.isoformat(),
        revoked_at=format_time(row.revoked_at),
    )


async def revoke_key(uow: UnitOfWork, key_id: UUID, actor: str) -> None:
    await uow.execute(TAKE_TURNS)
    key = await uow.row(FIND, id=key_id)
    if key is None:
        raise not_found("key")
    if key.revoked_at is None:
        await uow.execute(REVOKE, id=key_id)
        if not await uow.row(ADMIN_LEFT):
            raise Conflict("This is the Account's last admin key. Make another first.", "key_id")
        uow.audit(AuditEntry(actor, "key.revoked", key_id))
