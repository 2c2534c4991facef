"""Creates, lists, changes and revokes an Account's API keys."""

import json
from uuid import UUID

from sqlalchemy import text

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.errors import Conflict, InvalidArgument
from memhouse_admin.identity.grants import grant_message, read_grants, require_an_admin_left
from memhouse_rpc.api_keys import KeyHolder, add_key, hash_key, new_key
from memhouse_rpc.wire_values import Page, format_time, not_found, parse_id
from memhouse_store.audit import AuditEntry
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

_WITH_PEER_KEY = "c.*, (SELECT key FROM ingest.published_peers WHERE id = c.peer_id) AS peer_key"

PAGE = text(
    f"SELECT {_WITH_PEER_KEY} FROM admin.credentials c WHERE id > :after ORDER BY id LIMIT :fetch"
)
LOCK = text(f"SELECT {_WITH_PEER_KEY} FROM admin.credentials c WHERE id = :id FOR UPDATE")
UPDATE = text(f"""
    UPDATE admin.credentials c
    SET name = coalesce(:name, name), peer_id = coalesce(:peer_id, peer_id),
        pinned = coalesce(:pinned, pinned), grants = coalesce(:grants ::jsonb, grants)
    WHERE id = :id RETURNING {_WITH_PEER_KEY}
""")
ROTATE = text("UPDATE admin.credentials SET secret_hash = :secret_hash WHERE id = :id")
REVOKE = text("UPDATE admin.credentials SET revoked_at = now() WHERE id = :id")
REVOKE_PINNED = text("""
    UPDATE admin.credentials SET revoked_at = now()
    WHERE peer_id = :peer_id AND pinned AND revoked_at IS NULL RETURNING id
""")


def _require_peer(pinned: bool, peer_id: object) -> None:
    if pinned and not peer_id:
        raise InvalidArgument("peer_key is required for a pinned key.", "peer_key")


async def create_key(uow: UnitOfWork, holder: KeyHolder, actor: str) -> pb.CreateKeyResponse:
    _require_peer(holder.pinned, holder.peer_id)
    key_id, secret = await add_key(uow, holder, actor)
    return pb.CreateKeyResponse(key_id=str(key_id), api_key=secret)


async def list_keys(uow: UnitOfWork, page: Page) -> pb.ListKeysResponse:
    rows = await uow.rows(PAGE, after=page.after, fetch=page.fetch)
    return pb.ListKeysResponse(
        keys=map(_key, rows[: page.size]), next_page_token=page.next_token(rows)
    )


def _key(row: Row) -> pb.Key:
    return pb.Key(
        id=str(row.id),
        name=row.name,
        peer_key=row.peer_key,
        pinned=row.pinned,
        grants=map(grant_message, row.grants),
        created_at=row.created_at.isoformat(),
        revoked_at=format_time(row.revoked_at),
    )


async def _lock(uow: UnitOfWork, key_id: str) -> Row:
    if key := await uow.row(LOCK, id=parse_id(key_id, "key")):
        return key
    raise not_found("key")


async def _lock_unrevoked(uow: UnitOfWork, key_id: str) -> UUID:
    key = await _lock(uow, key_id)
    if key.revoked_at:
        raise Conflict("The key is revoked. Make a new one.", "key_id")
    found: UUID = key.id
    return found


async def update_key(
    uow: UnitOfWork, request: pb.UpdateKeyRequest, peer_id: str | None, actor: str
) -> pb.Key:
    key = await uow.one(
        UPDATE,
        id=await _lock_unrevoked(uow, request.key_id),
        name=request.name or None,
        peer_id=peer_id,
        pinned=request.pinned if request.HasField("pinned") else None,
        grants=json.dumps(read_grants(request.grants)) if request.grants else None,
    )
    _require_peer(key.pinned, key.peer_id)
    await require_an_admin_left(uow)
    detail = {"peer_id": key.peer_id, "pinned": key.pinned, "grants": len(request.grants)}
    uow.audit(AuditEntry(actor, "key.updated", key.id, detail=detail))
    return _key(key)


async def rotate_key(uow: UnitOfWork, key_id: str, actor: str) -> pb.RotateKeyResponse:
    found, secret = await _lock_unrevoked(uow, key_id), new_key()
    await uow.execute(ROTATE, id=found, secret_hash=hash_key(secret))
    uow.audit(AuditEntry(actor, "key.rotated", found))
    return pb.RotateKeyResponse(key_id=str(found), api_key=secret)


async def revoke_key(uow: UnitOfWork, key_id: str, actor: str) -> None:
    key = await _lock(uow, key_id)
    if key.revoked_at is None:
        await uow.execute(REVOKE, id=key.id)
        await require_an_admin_left(uow)
        uow.audit(AuditEntry(actor, "key.revoked", key.id))


async def revoke_pinned_keys(uow: UnitOfWork, peer_id: UUID, actor: str) -> int:
    """Return how many it revoked. The caller checks that an admin is left."""
    revoked = await uow.rows(REVOKE_PINNED, peer_id=peer_id)
    for key in revoked:
        uow.audit(AuditEntry(actor, "key.revoked", key.id, detail={"peer_id": peer_id}))
    return len(revoked)
