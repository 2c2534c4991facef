"""Stores a document version in one transaction, with its extraction run, job and audit entry."""

import hashlib
import secrets
from pathlib import PurePosixPath
from typing import NamedTuple
from uuid import UUID

from asyncpg import IntegrityConstraintViolationError

from memhouse.errors import Conflict, InvalidArgument, PermissionDenied
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_ingest import peers
from memhouse_ingest.sessions import INSERT_SCOPES
from memhouse_jobs import queue, runs
from memhouse_jobs.runs import MaintenancePlan, Priority
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import may_write
from memhouse_rpc.stored_tags import StoredTags
from memhouse_rpc.wire_values import enum_word, offset_seconds, parse_id, parse_time
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork


class DocumentRow(NamedTuple):
    """A document, and the name under which `ingest.erased_sources` would record its erasure."""

    id: UUID
    source: str


class VersionRow(NamedTuple):
    """What an upload is compared with in a document's newest version."""

    id: UUID
    number: int
    hash: bytes
    state: str
    file_name: str


# The update changes nothing. It locks and returns a document that is already there.
LOCK_OR_INSERT_DOCUMENT = Query(
    DocumentRow,
    """
    INSERT INTO ingest.documents AS d (id, scope_id, key, owner_id)
    VALUES (:id, :scope_id, :key, :owner_id)
    ON CONFLICT (key, scope_id, owner_id, account_id) DO UPDATE SET key = d.key
    RETURNING id, ingest.document_source(key, owner_id) AS source
    """,
)
# An erased document may be uploaded again on purpose. Only a backfill must not bring it back.
DELETE_ERASURE_MARK = Statement("""
    DELETE FROM ingest.erased_sources
    WHERE hash = (SELECT ingest.source_hash(key, :holder_id, :source) FROM ingest.source_keys)
    RETURNING true
""")
SELECT_NEWEST_VERSION = Query(
    VersionRow,
    """
    SELECT id, number, hash, state, file_name FROM ingest.versions
    WHERE document_id = :document_id ORDER BY number DESC LIMIT 1
    """,
)
INSERT_VERSION = Statement("""
    INSERT INTO ingest.versions (id, document_id, number, scope_id, blob_id, hash, size, file_name,
                                 uploader_id, salt, occurred_at, utc_offset, tags, metadata)
    VALUES (:id, :document_id, :number, :scope_id, :blob_id, :hash, :size, :file_name,
            :uploader_id, :salt, :occurred_at, :utc_offset, :tags, :metadata)
""")
REPLACE_TAGS = Statement("""
    UPDATE ingest.versions SET tags = :tags, metadata = :metadata
    WHERE id = :id AND (tags, metadata) IS DISTINCT FROM (:tags ::jsonb, :metadata ::jsonb)
    RETURNING true
""")


async def accept_version(
    uow: UnitOfWork, request: pb.AcceptVersionRequest, caller: Caller
) -> pb.AcceptVersionResponse:
    """Add a version for a blob that is already stored.

    If it repeats the newest version, that one only gets the request's tags and metadata.
    """
    path = scopes.parse(request.scope_path)
    if not await may_write(uow, caller, path):
        raise PermissionDenied("This credential's grants do not cover scope_path.", "scope_path")
    uploader = await _resolve_uploader(uow, caller.acting_key(request.peer_key), caller.peer_key)
    uploader_id = uploader.id if uploader else None
    is_agents_own = uploader and uploader.kind == "agent" and uploader.key == caller.peer_key
    shared = request.shared or uploader is None or bool(is_agents_own)
    if shared and request.HasField("shared") and not request.shared:
        raise InvalidArgument(
            "peer_key is required when shared is false: name the person whose document it is.",
            "peer_key",
        )
    scope_id = scopes.id_of(uow.account_id, path)
    priority = Priority(enum_word(pb.Priority, request.priority, "live"))
    await uow.insert(INSERT_SCOPES, [{"id": scope_id, "path": path}])
    document = await uow.one(
        LOCK_OR_INSERT_DOCUMENT,
        id=new_id(),
        scope_id=scope_id,
        key=request.key,
        owner_id=None if shared else uploader_id,
    )
    for holder_id, source in ((scope_id, document.source), (document.id, request.sha256.hex())):
        was_erased = await uow.exists(DELETE_ERASURE_MARK, holder_id=holder_id, source=source)
        if was_erased and priority is Priority.BACKFILL:
            raise Conflict(
                "This was erased. To store it again, upload it by itself, at live priority.", "key"
            )
    newest = await uow.row(SELECT_NEWEST_VERSION, document_id=document.id)
    tagged = StoredTags.of(request)._asdict()
    if newest and _is_unchanged(request, newest):
        if is_retagged := await uow.exists(REPLACE_TAGS, id=newest.id, **tagged):
            uow.audit(AuditEntry(caller.actor, "version.tagged", newest.id, scope_id))
        return pb.AcceptVersionResponse(
            document_id=str(document.id),
            version_id=str(newest.id),
            status=pb.ACCEPTANCE_ACCEPTED if is_retagged else pb.ACCEPTANCE_UNCHANGED,
            shared=shared,
        )
    version_id, salt = new_id(), secrets.token_bytes(16)
    occurred_at = parse_time(request.occurred_at, "occurred_at") or uow.clock()
    try:
        await uow.execute(
            INSERT_VERSION,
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
            occurred_at=occurred_at,
            utc_offset=offset_seconds(occurred_at),
            **tagged,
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


def _is_unchanged(request: pb.AcceptVersionRequest, newest: VersionRow) -> bool:
    """The same bytes count as new if they are still unparsed and now have another extension."""
    extensions = {
        PurePosixPath(name).suffix.lower() for name in (request.file_name, newest.file_name)
    }
    is_renamed = newest.state == "pending" and len(extensions) > 1
    return newest.hash == request.sha256 and newest.state != "deleted" and not is_renamed


async def _resolve_uploader(
    uow: UnitOfWork, key: str | None, own_key: str | None
) -> peers.Peer | None:
    if not key:
        return None
    known = await peers.find(uow, [key])
    peers.require_not_erased({key} & {own_key}, known)
    return (known or await peers.save(uow, {key: peers.Peer.new(key, agent=False)}))[key]
