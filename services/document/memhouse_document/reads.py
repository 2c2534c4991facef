"""Reads documents for a caller: one document's status, or a page of documents."""

from datetime import datetime
from pathlib import PureWindowsPath
from typing import NamedTuple
from unicodedata import normalize
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_READ
from memhouse.document.v1 import document_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse.wire.metadata import Metadata, metadata_to_proto
from memhouse_document.containers.member_list import list_members
from memhouse_document.parsing.errors import ERROR_MESSAGES
from memhouse_document.parsing.unread import REASON_MESSAGES
from memhouse_document.version_status import versions_newest_first
from memhouse_rpc.caller import Caller
from memhouse_rpc.item_filter import ItemFilter, filter_parameters, version_matches
from memhouse_rpc.knowledge_message import KnowledgeRow, knowledge_messages
from memhouse_rpc.read_access import ReadAccess, require_read_access
from memhouse_rpc.scope_access import may_reach
from memhouse_rpc.wire_values import Page, enum_number, enum_word, not_found, parse_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

MAX_VERSIONS_SHOWN = 100


class DocumentRow(NamedTuple):
    """A document, and the version that readers see, if it has one."""

    id: UUID
    key: str
    scope_path: str
    owner_id: UUID | None  # None if the document is shared
    current_id: UUID | None
    container_id: UUID | None


class VersionRow(NamedTuple):
    """A version, with the status of its processing."""

    id: UUID
    number: int
    size: int
    hash: bytes
    blob_id: UUID
    created_at: datetime
    file_name: str
    restored_from: int | None
    uploader_id: UUID | None
    uploader_key: str | None
    uploader_name: str | None
    status: str
    last_error_class: str | None
    attempt_count: int
    refused: dict[str, int]
    tags: list[str] | None
    metadata: Metadata | None

    @property
    def base_name(self) -> str:
        """A connector's file name is a path."""
        return PureWindowsPath(self.file_name).name or "document"


class UnreadPageRow(NamedTuple):
    """A page that was not read in full."""

    page: int
    reason: str


class ListedDocument(NamedTuple):
    """A document, with the status of its newest version."""

    id: UUID  # by which the list is ordered: the document's, or its newest version's
    document_id: UUID
    key: str
    scope_id: UUID
    owner_id: UUID | None
    container_id: UUID | None
    status: str
    last_error_class: str | None
    size: int
    created_at: datetime
    tags: list[str] | None
    metadata: Metadata | None


SELECT_DOCUMENT = Query(
    DocumentRow,
    """
    SELECT id, key, scope_path, owner_id,
           (SELECT id FROM ingest.published_versions
            WHERE document_id = d.id AND state = 'current') AS current_id,
           (SELECT container_id FROM ingest.published_members WHERE id = d.id)
    FROM ingest.published_documents d WHERE id = :id
    """,
)
SELECT_VERSIONS = Query(VersionRow, f"{versions_newest_first(':id')} LIMIT :limit")
IS_READABLE = Statement("SELECT true FROM ingest.documents_for(:reader, :scopes) WHERE id = :id")
SELECT_CHUNK_COUNT = Query(int, "SELECT chunks FROM document.parses WHERE version_id = :id")
SELECT_UNREAD_PAGES = Query(
    UnreadPageRow,
    """
    SELECT page, reason
    FROM document.parses, jsonb_to_recordset(unread_pages) AS unread (page integer, reason text)
    WHERE version_id = :id ORDER BY page, reason
    """,
)
SELECT_KNOWLEDGE = Query(
    KnowledgeRow,
    """
    SELECT * FROM governance.knowledge_for(:reader, :scopes, NULL)
    WHERE id = ANY (ARRAY(SELECT knowledge_id FROM governance.published_support
                          WHERE observation_id = :id))
    ORDER BY id LIMIT 1000
    """,
)
_LISTED = """
    d.id AS document_id, d.key, d.scope_id, d.owner_id, n.status, n.last_error_class, n.size,
    n.created_at, n.tags, n.metadata,
    (SELECT container_id FROM ingest.published_members WHERE id = d.id)"""
_WITH_NEWEST_VERSION = f"""
    ingest.documents_for(:reader, :scopes) d, LATERAL ({versions_newest_first("d.id")} LIMIT 1) n"""
_IS_WANTED = f"""
    (n.status = :status OR (:status = '' AND n.status <> 'deleted')) AND {version_matches("n")}
    AND strpos(lower(d.key COLLATE pg_c_utf8), lower(:key_contains ::text COLLATE pg_c_utf8)) > 0"""
SELECT_PAGE = Query(
    ListedDocument,
    f"""
    SELECT d.id, {_LISTED} FROM {_WITH_NEWEST_VERSION}
    WHERE d.id > :after AND {_IS_WANTED} ORDER BY d.id LIMIT :fetch
    """,
)
# Versions' ids are in the order of time, so this reads them backward until the page is full.
SELECT_PAGE_NEWEST_FIRST = Query(
    ListedDocument,
    f"""
    SELECT latest.id, listed.* FROM ingest.published_versions latest, LATERAL (
        SELECT {_LISTED} FROM {_WITH_NEWEST_VERSION}
        WHERE d.id = latest.document_id AND n.id = latest.id AND {_IS_WANTED} LIMIT 1) listed
    WHERE latest.id < :after AND latest.scope_id = ANY (:scopes)
    ORDER BY latest.id DESC LIMIT :fetch
    """,
)


async def find_document(
    uow: UnitOfWork, document_id: str, peer_key: str, caller: Caller
) -> tuple[DocumentRow, ReadAccess, bool]:
    """Return the document, the caller's access, and whether the caller may read the content.

    A key that may act for any Peer can follow the status of a private upload that it cannot read.
    """
    caller.acting_key(peer_key)
    document = await uow.row(SELECT_DOCUMENT, id=parse_id(document_id, "document"))
    if document is None or not await may_reach(uow, caller, PERMISSION_READ, document.scope_path):
        raise not_found("document")
    access = await require_read_access(uow, caller, document.scope_path, peer_key)
    if document.owner_id not in (None, access.reader_id) and (peer_key or caller.pinned):
        raise not_found("document")
    is_readable = await uow.exists(
        IS_READABLE, id=document.id, reader=access.reader_id, scopes=access.scope_ids
    )
    return document, access, is_readable


async def get_document(
    uow: UnitOfWork, request: pb.GetDocumentRequest, caller: Caller
) -> pb.GetDocumentResponse:
    # The versions are read first, so that a completed status never comes without its facts.
    document_id = parse_id(request.document_id, "document")
    versions = await uow.rows(SELECT_VERSIONS, id=document_id, limit=MAX_VERSIONS_SHOWN)
    document, access, is_readable = await find_document(
        uow, request.document_id, request.peer_key, caller
    )
    newest = versions[0]
    chunk_count = (
        await uow.row(SELECT_CHUNK_COUNT, id=newest.id) if newest.status == "completed" else 0
    )
    return pb.GetDocumentResponse(
        document_id=str(document.id),
        key=document.key if is_readable else None,
        scope_path=document.scope_path,
        version_id=str(newest.id),
        status=enum_number(pb.Status, newest.status),
        attempt_count=newest.attempt_count,
        last_error_class=newest.last_error_class,
        error=ERROR_MESSAGES.get(newest.last_error_class or ""),
        refused=newest.refused,
        chunk_count=chunk_count or 0,
        unread_pages=await _unread_pages(uow, newest.id),
        current_version_id=str(document.current_id) if document.current_id else None,
        versions=map(_version, versions if is_readable else ()),
        knowledge=await _knowledge(uow, document.current_id, access),
        shared=document.owner_id is None,
        tags=newest.tags if is_readable else None,
        metadata=metadata_to_proto(newest.metadata if is_readable else None),
        members=await list_members(uow, document.id) if is_readable else None,
        container_id=str(document.container_id) if document.container_id else None,
    )


async def _unread_pages(uow: UnitOfWork, version_id: UUID) -> list[pb.UnreadPage]:
    rows = await uow.rows(SELECT_UNREAD_PAGES, id=version_id)
    return [pb.UnreadPage(page=at, reason=why, detail=REASON_MESSAGES[why]) for at, why in rows]


async def _knowledge(
    uow: UnitOfWork, version_id: UUID | None, access: ReadAccess
) -> list[knowledge_pb2.Knowledge]:
    if version_id is None:
        return []
    rows = await uow.rows(
        SELECT_KNOWLEDGE, id=version_id, reader=access.reader_id, scopes=access.scope_ids
    )
    return await knowledge_messages(uow, rows, access)


def _version(row: VersionRow) -> pb.Version:
    return pb.Version(
        id=str(row.id),
        number=row.number,
        status=enum_number(pb.Status, row.status),
        size=row.size,
        sha256=row.hash.hex(),
        created_at=row.created_at.isoformat(),
        file_name=row.base_name,
        uploader_peer_key=row.uploader_key,
        uploader_name=row.uploader_name,
        restored_from=row.restored_from,
    )


async def list_documents(
    uow: UnitOfWork, request: pb.ListDocumentsRequest, caller: Caller
) -> pb.ListDocumentsResponse:
    page = Page(request.page_size, request.page_token, descending=request.newest_first)
    access = await require_read_access(
        uow, caller, request.scope_path, request.peer_key, descendants=request.include_descendants
    )
    status = enum_word(pb.Status, request.status)
    rows = await uow.rows(
        SELECT_PAGE_NEWEST_FIRST if request.newest_first else SELECT_PAGE,
        reader=access.reader_id,
        scopes=access.scope_ids,
        status=status,
        key_contains=normalize("NFC", request.key_contains),
        **filter_parameters(ItemFilter.parse(request.filter)),
        after=page.after,
        fetch=page.fetch,
    )
    documents = [
        pb.Document(
            id=str(row.document_id),
            key=row.key,
            scope_path=access.paths[row.scope_id],
            status=enum_number(pb.Status, row.status),
            last_error_class=row.last_error_class,
            size=row.size,
            updated_at=row.created_at.isoformat(),
            shared=row.owner_id is None,
            tags=row.tags,
            metadata=metadata_to_proto(row.metadata),
            container_id=str(row.container_id) if row.container_id else None,
        )
        for row in rows[: page.size]
    ]
    return pb.ListDocumentsResponse(documents=documents, next_page_token=page.next_token(rows))
