"""The observation transaction for a document: its version, run, job and audit entry."""

import hashlib
import secrets
from datetime import UTC, datetime
from pathlib import PurePosixPath

from asyncpg import IntegrityConstraintViolationError
from sqlalchemy import text

from memhouse.errors import Conflict, InvalidArgument, PermissionDenied
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_ingest import peers
from memhouse_ingest.sessions import ADD_SCOPES
from memhouse_jobs import queue, runs
from memhouse_jobs.runs import MaintenancePlan, Priority
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import may_write
from memhouse_rpc.wire_values import enum_word, offset_seconds, parse_id, parse_time
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.ids import new_id
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

# The update changes nothing. It locks and returns a document that is already there.
LOCK_OR_ADD = text("""
    INSERT INTO ingest.documents AS d (id, scope_id, key, owner_id)
    VALUES (:id, :scope_id, :key, :owner_id)
    ON CONFLICT (key, scope_id, owner_id, account_id) DO UPDATE SET key = d.key
    RETURNING id, ingest.document_source(key, owner_id) AS source
""")
# Uploading an erased document again, by hand, is meant.
UNMARK = text("""
    DELETE FROM ingest.erased_sources
    WHERE hash = (SELECT ingest.source_hash(key, :holder_id, :source) FROM ingest.source_keys)
    RETURNING true
""")
NEWEST = text("""
    SELECT id, number, hash, state, file_name FROM ingest.versions
    WHERE document_id = :document_id ORDER BY number DESC LIMIT 1
""")
ADD = text("""
    INSERT INTO ingest.versions (id, document_id, number, scope_id, blob_id, hash, size, file_name,
                                 uploader_id, salt, occurred_at, utc_offset)
    VALUES (:id, :document_id, :number, :scope_id, :blob_id, :hash, :size, :file_name,
            :uploader_id, :salt, :occurred_at, :utc_offset)
""")


async def accept_version(
    uow: UnitOfWork, request: pb.AcceptVersionRequest, caller: Caller
) -> pb.AcceptVersionResponse:
    path = scopes.parse(request.scope_path)
    if not await may_write(uow, caller, path):
        raise PermissionDenied("This credential's grants do not cover scope_path.", "scope_path")
    uploader = await _uploader(uow, caller.acting_key(request.peer_key), caller.peer_key)
    uploader_id = uploader and uploader.id
    is_agents_own = uploader and uploader.kind == "agent" and uploader.key == caller.peer_key
    shared = request.shared or uploader is None or bool(is_agents_own)
    if shared and request.HasField("shared") and not request.shared:
        raise InvalidArgument(
            "peer_key is required when shared is false: name the person whose document it is.",
            "peer_key",
        )
    scope_id = scopes.id_of(uow.account_id, path)
    priority = Priority(enum_word(pb.Priority, request.priority, "live"))
    await uow.insert(ADD_SCOPES, [{"id": scope_id, "path": path}])
    document = await uow.one(
        LOCK_OR_ADD,
        id=new_id(),
        scope_id=scope_id,
        key=request.key,
        owner_id=None if shared else uploader_id,
    )
    for holder_id, source in ((scope_id, document.source), (document.id, request.sha256.hex())):
        was_erased = await uow.row(UNMARK, holder_id=holder_id, source=source)
        if was_erased and priority is Priority.BACKFILL:
            raise Conflict(
                "This was erased. To store it again, upload it by itself, at live priority.", "key"
            )
    newest = await uow.row(NEWEST, document_id=document.id)
    if newest and _repeats(request, newest):
        return pb.AcceptVersionResponse(
            document_id=str(document.id),
            version_id=str(newest.id),
            status=pb.ACCEPTANCE_UNCHANGED,
            shared=shared,
        )
    version_id, salt = new_id(), secrets.token_bytes(16)
    written = parse_time(request.occurred_at, "occurred_at") or datetime.now(UTC)
    try:
        await uow.execute(
            ADD,
            id=version_id,
            document_id=document.id,
            number=newest.number + 1 if newest else 1,
            scope_id=scope_id,
            blob_id=parse_id(request.blob_id, "blob"),
            hash=request.sha256,
            size=request.size,
            file_name=request.file_name,
            uploader_id=uploader_id,
            salt=salt,
            occurred_at=written,
            utc_offset=offset_seconds(written),
        )
    except IntegrityConstraintViolationError:
        raise InvalidArgument("These bytes are not stored. Upload them again.", "blob_id") from None
    await queue.enqueue(
        uow, [runs.document(version_id, scope_id, MaintenancePlan.CURRENT, priority)]
    )
    detail = {
        "document_id": document.id,
        "uploader_peer_id": uploader_id,
        "content_hash": hashlib.sha256(salt + request.sha256).digest(),
    }
    uow.audit(AuditEntry(caller.actor, "version.accepted", version_id, scope_id, detail))
    return pb.AcceptVersionResponse(
        document_id=str(document.id),
        version_id=str(version_id),
        status=pb.ACCEPTANCE_ACCEPTED,
        shared=shared,
    )


def _repeats(request: pb.AcceptVersionRequest, newest: Row) -> bool:
    """Bytes that were not read under one file ending get another try under another."""
    endings = {PurePosixPath(file.file_name).suffix.lower() for file in (request, newest)}
    is_renamed = newest.state == "pending" and len(endings) > 1
    return newest.hash == request.sha256 and newest.state != "deleted" and not is_renamed


async def _uploader(uow: UnitOfWork, key: str | None, own_key: str | None) -> peers.Peer | None:
    if not key:
        return None
    known = await peers.find(uow, [key])
    peers.require_unerased({key} & {own_key}, known)
    return (known or await peers.save(uow, {key: peers.Peer.new(key, agent=False)}))[key]
