"""Documents and their versions, as a reader sees them."""

from typing import Any
from uuid import UUID

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_ADMINISTER, PERMISSION_READ
from memhouse.document.v1 import document_pb2 as pb
from memhouse.errors import PermissionDenied
from memhouse_document.parsing.errors import SENTENCES
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge_message import knowledge_message
from memhouse_rpc.read_access import ReadAccess, require_read_access
from memhouse_rpc.scope_access import may_reach
from memhouse_rpc.wire_values import Page, enum_number, enum_word, not_found, parse_id
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

_NEWEST_FIRST = """
    SELECT v.id, v.number, v.size, v.hash, v.blob_id, v.created_at, v.uploader_id,
           CASE WHEN v.state = 'current' THEN 'completed'
                WHEN v.state = 'pending' AND r.state IN ('repairable', 'terminal') THEN r.state
                ELSE v.state END AS status,
           CASE WHEN v.state = 'pending' THEN r.last_error_class END AS last_error_class,
           coalesce(v.attempt_count, r.attempt - r.snoozes, 0) AS attempt_count,
           coalesce(v.refused, r.outcome, '{{}}') AS refused
    FROM ingest.published_versions v LEFT JOIN ledger.runs r ON r.id = v.id
    WHERE v.document_id = {} ORDER BY v.number DESC
"""
DOCUMENT = text("""
    SELECT d.*, (SELECT id FROM ingest.published_versions
                 WHERE document_id = d.id AND state = 'current') AS current_id
    FROM ingest.published_documents d WHERE id = :id
""")
VERSIONS = text(f"{_NEWEST_FIRST.format(':id')} LIMIT :most")
READABLE = text("SELECT true FROM ingest.documents_for(:reader, :scopes) WHERE id = :id")
HAS_HIDDEN_WORDS = text("""
    SELECT true FROM governance.published_masks m JOIN ingest.published_versions v
        ON v.id = m.observation_id
    WHERE v.document_id = :id AND v.state = 'current' AND reason <> 'disputed' LIMIT 1
""")
CHUNKS = text("SELECT chunks FROM document.parses WHERE version_id = :id")
KNOWLEDGE = text("""
    SELECT * FROM governance.knowledge_for(:reader, :scopes, NULL)
    WHERE id = ANY (ARRAY(SELECT knowledge_id FROM governance.published_support
                          WHERE observation_id = :id))
    ORDER BY id LIMIT 1000
""")
PAGE = text(f"""
    SELECT d.id, d.key, d.scope_id, d.owner_id, n.status, n.last_error_class, n.size, n.created_at
    FROM ingest.documents_for(:reader, :scopes) d,
         LATERAL ({_NEWEST_FIRST.format("d.id")} LIMIT 1) n
    WHERE d.id > :after
      AND (n.status = :status OR (:status = '' AND n.status <> 'deleted'))
    ORDER BY d.id LIMIT :fetch
""")


async def _find(
    uow: UnitOfWork, document_id: str, peer_key: str, caller: Caller
) -> tuple[Row, ReadAccess, bool]:
    """Return it, and whether the reader may read it. A relay may follow any upload's status."""
    caller.acting_key(peer_key)
    document = await uow.row(DOCUMENT, id=parse_id(document_id, "document"))
    if document is None or not await may_reach(uow, caller, PERMISSION_READ, document.scope_path):
        raise not_found("document")
    reading = await require_read_access(uow, caller, document.scope_path, peer_key)
    if document.owner_id not in (None, reading.reader_id) and (peer_key or caller.pinned):
        raise not_found("document")
    seen_by = {"reader": reading.reader_id, "scopes": reading.scope_ids}
    return document, reading, bool(await uow.row(READABLE, id=document.id, **seen_by))


async def readable_version(uow: UnitOfWork, document_id: str, peer_key: str, caller: Caller) -> Row:
    document, reading, is_open = await _find(uow, document_id, peer_key, caller)
    newest = await uow.row(VERSIONS, id=document.id, most=1)
    if not newest or not is_open or newest.status == "deleted":
        raise not_found("document")
    is_uploader = reading.reader_id and reading.reader_id == newest.uploader_id
    is_admin = caller.may_somewhere(PERMISSION_ADMINISTER) and not peer_key
    if not (is_uploader or is_admin) and await uow.row(HAS_HIDDEN_WORDS, id=document.id):
        raise PermissionDenied(
            "The file holds a secret or redacted words, so only its uploader or an admin can "
            "download it."
        )
    return newest


async def get_document(
    uow: UnitOfWork, request: pb.GetDocumentRequest, caller: Caller
) -> pb.GetDocumentResponse:
    # The versions are read first, so that a completed status never comes without its facts.
    document_id = parse_id(request.document_id, "document")
    versions = await uow.rows(VERSIONS, id=document_id, most=100)
    document, reading, is_open = await _find(uow, request.document_id, request.peer_key, caller)
    newest = versions[0]
    parse = await uow.row(CHUNKS, id=newest.id) if newest.status == "completed" else None
    return pb.GetDocumentResponse(
        document_id=str(document.id),
        key=document.key if is_open else None,
        scope_path=document.scope_path,
        version_id=str(newest.id),
        status=enum_number(pb.Status, newest.status),
        attempt_count=newest.attempt_count,
        last_error_class=newest.last_error_class,
        error=SENTENCES.get(newest.last_error_class),
        refused=newest.refused,
        chunk_count=parse.chunks if parse else 0,
        current_version_id=document.current_id and str(document.current_id),
        versions=map(_version, versions if is_open else ()),
        knowledge=await _knowledge(uow, document.current_id, reading),
        shared=document.owner_id is None,
    )


async def _knowledge(uow: UnitOfWork, version_id: UUID | None, reading: ReadAccess) -> list[Any]:
    seen_by = {"reader": reading.reader_id, "scopes": reading.scope_ids}
    rows = await uow.rows(KNOWLEDGE, id=version_id, **seen_by) if version_id else ()
    return [knowledge_message(row, reading) for row in rows]


def _version(row: Row) -> pb.Version:
    return pb.Version(
        id=str(row.id),
        number=row.number,
        status=enum_number(pb.Status, row.status),
        size=row.size,
        sha256=row.hash.hex(),
        created_at=row.created_at.isoformat(),
    )


async def list_documents(
    uow: UnitOfWork, request: pb.ListDocumentsRequest, caller: Caller
) -> pb.ListDocumentsResponse:
    page = Page(request.page_size, request.page_token)
    reading = await require_read_access(
        uow, caller, request.scope_path, request.peer_key, descendants=request.include_descendants
    )
    status = enum_word(pb.Status, request.status)
    rows = await uow.rows(
        PAGE,
        reader=reading.reader_id,
        scopes=reading.scope_ids,
        status=status,
        after=page.after,
        fetch=page.fetch,
    )
    documents = [
        pb.Document(
            id=str(row.id),
            key=row.key,
            scope_path=reading.paths[row.scope_id],
            status=enum_number(pb.Status, row.status),
            last_error_class=row.last_error_class,
            size=row.size,
            updated_at=row.created_at.isoformat(),
            shared=row.owner_id is None,
        )
        for row in rows[: page.size]
    ]
    return pb.ListDocumentsResponse(documents=documents, next_page_token=page.next_token(rows))
