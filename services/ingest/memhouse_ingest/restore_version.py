"""Stores a version again as its document's newest: to go back to it, or to have it read afresh.

The new version keeps the first uploader. So erasing that person still reaches the file, and
restoring it gives nobody an uploader's right to download its masked words.
"""

from dataclasses import replace
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import Conflict
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_ingest.versions import (
    LOCK_DOCUMENT,
    SELECT_NEWEST_VERSION,
    StoredVersion,
    add_versions,
    select_version,
)
from memhouse_jobs.runs import Priority
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import may_write
from memhouse_rpc.wire_values import Page, not_found, parse_id, parse_time
from memhouse_store.audit import AuditEntry
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class _Document(NamedTuple):
    scope_path: str
    owner_key: str | None
    container_id: UUID | None


class _Listed(NamedTuple):
    id: UUID


SELECT_DOCUMENT = Query(
    _Document,
    """
    SELECT (SELECT path FROM ingest.scopes WHERE id = d.scope_id) AS scope_path,
           (SELECT key FROM ingest.peers WHERE id = d.owner_id) AS owner_key, container_id
    FROM ingest.documents d WHERE id = :id
    """,
)
SELECT_BY_NUMBER = select_version("document_id = :document_id AND number = :number")
SELECT_CURRENT_OR_NEWEST = select_version(
    "document_id = :document_id", order_by="state = 'current' DESC, number DESC"
)
# Members are left out, because a restored container has them read again.
SELECT_PAGE = Query(
    _Listed,
    """
    SELECT id FROM ingest.documents d
    WHERE id > :after AND container_id IS NULL AND (
        SELECT state <> 'deleted' AND created_at < coalesce(:before ::timestamptz, 'infinity')
        FROM ingest.versions
        WHERE document_id = d.id ORDER BY number DESC LIMIT 1)
    ORDER BY id LIMIT :fetch
    """,
)


async def _restore(
    uow: UnitOfWork, version: StoredVersion, number: int, priority: Priority, actor: str
) -> UUID:
    restored = replace(version.copy(number), restored_from=version.number)
    (version_id,) = await add_versions(uow, [restored], priority, actor)
    detail = {"document_id": version.document_id, "restored_from": version.id}
    uow.audit(AuditEntry(actor, "version.restored", version_id, version.scope_id, detail))
    return version_id


async def restore_version(
    uow: UnitOfWork, request: pb.RestoreVersionRequest, caller: Caller
) -> pb.RestoreVersionResponse:
    peer_key = caller.acting_key(request.peer_key)
    document_id = parse_id(request.document_id, "document")
    document = await uow.row(SELECT_DOCUMENT, id=document_id)
    if document is None or not await may_write(uow, caller, document.scope_path):
        raise not_found("document")
    if document.owner_key not in (None, peer_key):
        raise not_found("document")
    await uow.execute(LOCK_DOCUMENT, id=document_id)
    newest = await uow.one(SELECT_NEWEST_VERSION, document_id=document_id)
    wanted = SELECT_BY_NUMBER if request.version else SELECT_CURRENT_OR_NEWEST
    version = await uow.row(wanted, document_id=document_id, number=request.version)
    if version is None:
        raise not_found("version")
    if document.container_id and version.state not in ("pending", "current"):
        raise Conflict(
            "This file came out of a ZIP file or an email. Restore a version of that.", "version"
        )
    answer = pb.RestoreVersionResponse(
        document_id=str(document_id),
        version_id=str(newest.id),
        status=pb.ACCEPTANCE_UNCHANGED,
        shared=document.owner_key is None,
    )
    if newest.is_in_progress and version.number in (newest.number, newest.restored_from):
        return answer
    version_id = await _restore(uow, version, newest.number + 1, Priority.LIVE, caller.actor)
    answer.version_id, answer.status = str(version_id), pb.ACCEPTANCE_ACCEPTED
    if newest.hash != version.hash and (replaced := newest.other_uploader(peer_key)):
        answer.replaced_peer_key = replaced
    return answer


async def reread_documents(
    uow: UnitOfWork, request: pb.RereadDocumentsRequest, caller: Caller
) -> pb.RereadDocumentsResponse:
    """Restore each document's version in search, and after it a newer one that has failed."""
    page, count = Page(request.page_size, request.page_token), 0
    before = parse_time(request.stored_before, "stored_before")
    listed = await uow.rows(SELECT_PAGE, after=page.after, fetch=page.fetch, before=before)
    for document in listed[: page.size]:
        await uow.execute(LOCK_DOCUMENT, id=document.id)
        newest = await uow.one(SELECT_NEWEST_VERSION, document_id=document.id)
        if newest.is_in_progress or newest.state == "deleted":
            continue
        count += 1
        if not request.preview:
            current = await uow.one(SELECT_CURRENT_OR_NEWEST, document_id=document.id)
            versions = [newest] if current.id == newest.id else [current, newest]
            for number, version in enumerate(versions, newest.number + 1):
                await _restore(uow, version, number, Priority.BACKFILL, caller.actor)
    return pb.RereadDocumentsResponse(document_count=count, next_page_token=page.next_token(listed))
