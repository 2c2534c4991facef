"""Stores document versions in one transaction, each with its run, job and audit entry."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import Conflict, InvalidArgument, PermissionDenied
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_ingest import peers
from memhouse_ingest.sessions import INSERT_SCOPES
from memhouse_ingest.versions import (
    SELECT_NEWEST_VERSIONS,
    NewVersion,
    StoredVersion,
    add_versions,
    replace_tags,
)
from memhouse_jobs.runs import Priority
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import may_write
from memhouse_rpc.stored_tags import StoredTags
from memhouse_rpc.wire_values import enum_word, offset_seconds, parse_id, parse_time
from memhouse_store import scopes
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork


class DocumentRow(NamedTuple):
    """A document, and the name under which `ingest.erased_sources` would record its erasure."""

    id: UUID
    key: str
    source: str
    container_id: UUID | None


# The update changes nothing. It locks and returns a document that is already there.
LOCK_OR_INSERT_DOCUMENTS = Query(
    DocumentRow,
    """
    INSERT INTO ingest.documents AS d (id, key, scope_id, owner_id)
    SELECT id, key, :scope_id, :owner_id FROM unnest(:ids ::uuid[], :keys ::text[]) AS new (id, key)
    ORDER BY key COLLATE "C"
    ON CONFLICT (key, scope_id, owner_id, account_id) DO UPDATE SET key = d.key
    RETURNING id, key, ingest.document_source(key, owner_id) AS source, container_id
    """,
)
# An erased document may be uploaded again on purpose. Only a backfill must not bring it back.
DELETE_ERASURE_MARKS = Statement("""
    DELETE FROM ingest.erased_sources WHERE hash = ANY (ARRAY(
        SELECT ingest.source_hash(key, holder_id, source)
        FROM ingest.source_keys, unnest(:holder_ids ::uuid[], :sources ::text[])
            AS mark (holder_id, source)))
    RETURNING true
""")


async def accept_versions(
    uow: UnitOfWork, requests: Sequence[pb.AcceptVersionRequest], caller: Caller
) -> list[pb.AcceptVersionResponse]:
    """Add versions for blobs that are already stored. They share a scope, uploader and priority.

    If one repeats its document's newest version, that only gets the request's tags and metadata.
    """
    first = requests[0]
    if len({(r.scope_path, r.peer_key, r.priority, r.shared) for r in requests}) > 1:
        raise InvalidArgument("The versions must share a scope, uploader and priority.", "versions")
    if len({request.key for request in requests}) < len(requests):
        raise InvalidArgument("The versions' keys must differ.", "versions")
    path = scopes.parse(first.scope_path)
    if not await may_write(uow, caller, path):
        raise PermissionDenied("This credential's grants do not cover scope_path.", "scope_path")
    uploader = await _resolve_uploader(uow, caller.acting_key(first.peer_key), caller.peer_key)
    uploader_id = uploader.id if uploader else None
    is_agents_own = uploader and uploader.kind == "agent" and uploader.key == caller.peer_key
    shared = first.shared or uploader is None or bool(is_agents_own)
    if shared and first.HasField("shared") and not first.shared:
        raise InvalidArgument(
            "peer_key is required when shared is false: name the person whose document it is.",
            "peer_key",
        )
    scope_id = scopes.id_of(uow.account_id, path)
    priority = Priority(enum_word(pb.Priority, first.priority, "live"))
    await uow.insert(INSERT_SCOPES, [{"id": scope_id, "path": path}])
    ids = await _lock_documents(uow, requests, scope_id, None if shared else uploader_id, priority)
    stored = {v.document_id: v for v in await uow.rows(SELECT_NEWEST_VERSIONS, document_ids=ids)}
    answers, versions, unanswered = [], [], []
    for request, document_id in zip(requests, ids, strict=True):
        newest, tagged = stored.get(document_id), StoredTags.of(request)
        answer = pb.AcceptVersionResponse(
            document_id=str(document_id), status=pb.ACCEPTANCE_ACCEPTED, shared=shared
        )
        answers.append(answer)
        if newest and _is_unchanged(request, newest):
            answer.version_id = str(newest.id)
            if not await replace_tags(uow, newest, tagged, caller.actor):
                answer.status = pb.ACCEPTANCE_UNCHANGED
            continue
        if newest and (replaced := newest.other_uploader(uploader.key if uploader else None)):
            answer.replaced_peer_key = replaced
        occurred_at = parse_time(request.occurred_at, "occurred_at") or uow.clock()
        version = NewVersion(
            document_id=document_id,
            number=newest.number + 1 if newest else 1,
            scope_id=scope_id,
            blob_id=parse_id(request.blob_id, "blob"),
            hash=request.sha256,
            size=request.size,
            file_name=request.file_name,
            uploader_id=uploader_id,
            occurred_at=occurred_at,
            utc_offset=offset_seconds(occurred_at),
            tagged=tagged,
        )
        versions.append(version)
        unanswered.append(answer)
    version_ids = await add_versions(uow, versions, priority, caller.actor)
    for answer, version_id in zip(unanswered, version_ids, strict=True):
        answer.version_id = str(version_id)
    return answers


async def _lock_documents(
    uow: UnitOfWork,
    requests: Sequence[pb.AcceptVersionRequest],
    scope_id: UUID,
    owner_id: UUID | None,
    priority: Priority,
) -> list[UUID]:
    """Return the id of each request's document, unless one of them may not get this version."""
    keys, new_ids = [request.key for request in requests], [new_id() for _ in requests]
    rows = await uow.rows(
        LOCK_OR_INSERT_DOCUMENTS, ids=new_ids, keys=keys, scope_id=scope_id, owner_id=owner_id
    )
    if any(row.container_id for row in rows):
        raise Conflict(
            "This key names a file inside a ZIP file or an email. Upload a new version of that, "
            "or choose another key.",
            "key",
        )
    ids = list(map({row.key: row.id for row in rows}.__getitem__, keys))
    was_erased = await uow.exists(
        DELETE_ERASURE_MARKS,
        holder_ids=[scope_id] * len(rows) + ids,
        sources=[row.source for row in rows] + [request.sha256.hex() for request in requests],
    )
    if was_erased and priority is Priority.BACKFILL:
        raise Conflict(
            "This was erased. To store it again, upload it by itself, at live priority.", "key"
        )
    return ids


def _is_unchanged(request: pb.AcceptVersionRequest, newest: StoredVersion) -> bool:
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
