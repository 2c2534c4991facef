"""Reads and writes the rows of document versions, for uploads, containers' members and restores."""

import hashlib
import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from asyncpg import IntegrityConstraintViolationError

from memhouse.errors import InvalidArgument
from memhouse.wire.metadata import Metadata
from memhouse_jobs import queue, runs
from memhouse_jobs.runs import MaintenancePlan, Priority
from memhouse_rpc.stored_tags import StoredTags
from memhouse_store.audit import AuditEntry
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork


@dataclass(frozen=True)
class NewVersion:
    """A version to add. Its document is locked, and its blob is stored."""

    document_id: UUID
    number: int
    scope_id: UUID
    blob_id: UUID
    hash: bytes
    size: int
    file_name: str
    uploader_id: UUID | None
    occurred_at: datetime
    utc_offset: int
    tagged: StoredTags
    restored_from: int | None = None


class StoredVersion(NamedTuple):
    """A version's row, with its uploader's key and what became of its run."""

    id: UUID
    document_id: UUID
    number: int
    scope_id: UUID
    blob_id: UUID
    hash: bytes
    size: int
    file_name: str
    uploader_id: UUID | None
    occurred_at: datetime
    utc_offset: int
    tags: list[str] | None
    metadata: Metadata | None
    restored_from: int | None
    state: str
    uploader_key: str | None
    is_in_progress: bool  # it is pending, and has not failed

    def copy(self, number: int) -> NewVersion:
        """The same file, with the same uploader, date and tags, under another number."""
        tagged = (json.dumps(each) if each else None for each in (self.tags, self.metadata))
        return NewVersion(
            document_id=self.document_id,
            number=number,
            scope_id=self.scope_id,
            blob_id=self.blob_id,
            hash=self.hash,
            size=self.size,
            file_name=self.file_name,
            uploader_id=self.uploader_id,
            occurred_at=self.occurred_at,
            utc_offset=self.utc_offset,
            tagged=StoredTags(*tagged),
        )

    def other_uploader(self, peer_key: str | None) -> str | None:
        """The uploader's key, if a new version by this Peer would replace another's work."""
        is_replaced = self.state != "deleted" and self.uploader_key != peer_key
        return self.uploader_key if is_replaced else None


def _version_sql(condition: str, order_by: str = "number DESC") -> str:
    return f"""
        SELECT id, document_id, number, scope_id, blob_id, hash, size, file_name, uploader_id,
               occurred_at, utc_offset, tags, metadata, restored_from, state,
               (SELECT key FROM ingest.peers WHERE id = v.uploader_id) AS uploader_key,
               state = 'pending' AND NOT EXISTS (
                   SELECT FROM ledger.runs WHERE id = v.id AND state IN ('repairable', 'terminal')
               ) AS is_in_progress
        FROM ingest.versions v WHERE {condition} ORDER BY {order_by} LIMIT 1
    """


def select_version(condition: str, order_by: str = "number DESC") -> Query[StoredVersion]:
    return Query(StoredVersion, _version_sql(condition, order_by))


SELECT_NEWEST_VERSION = select_version("document_id = :document_id")
SELECT_NEWEST_VERSIONS = Query(
    StoredVersion,
    f"""
    SELECT newest.* FROM unnest(:document_ids ::uuid[]) AS wanted (document),
        LATERAL ({_version_sql("document_id = wanted.document")}) newest
    """,
)
LOCK_DOCUMENT = Statement("SELECT FROM ingest.documents WHERE id = :id FOR NO KEY UPDATE")
INSERT_VERSIONS = BulkInsert(
    "ingest.versions",
    id="uuid",
    document_id="uuid",
    number="integer",
    scope_id="uuid",
    blob_id="uuid",
    hash="bytea",
    size="bigint",
    file_name="text",
    uploader_id="uuid",
    salt="bytea",
    occurred_at="timestamptz",
    utc_offset="integer",
    tags="jsonb",
    metadata="jsonb",
    restored_from="integer",
)
_REPLACE_TAGS = """
    UPDATE ingest.versions SET tags = :tags, metadata = :metadata
    WHERE {} AND (tags, metadata) IS DISTINCT FROM (:tags ::jsonb, :metadata ::jsonb) RETURNING id
"""
REPLACE_TAGS = Query(UUID, _REPLACE_TAGS.format("id = :id"))
REPLACE_MEMBERS_TAGS = Query(
    UUID,
    _REPLACE_TAGS.format("""state IN ('pending', 'current') AND document_id = ANY (ARRAY(
        SELECT d.id FROM ingest.members_within(:id) m JOIN ingest.documents d USING (id)
        ORDER BY depth FOR NO KEY UPDATE OF d))"""),
)


async def add_versions(
    uow: UnitOfWork, versions: Sequence[NewVersion], priority: Priority, actor: str
) -> list[UUID]:
    """Store the versions with their runs and their audit entries, and return their ids."""
    ids, rows = [new_id() for _ in versions], []
    for version_id, version in zip(ids, versions, strict=True):
        salt = secrets.token_bytes(16)
        rows.append({"id": version_id, "salt": salt} | vars(version) | version.tagged._asdict())
        run = runs.document(version_id, version.scope_id, MaintenancePlan.CURRENT, priority)
        queue.enqueue_at_commit(uow, run)
        detail = {
            "document_id": version.document_id,
            "uploader_peer_id": version.uploader_id,
            "content_hash": hashlib.sha256(salt + version.hash).digest(),
        }
        uow.audit(AuditEntry(actor, "version.accepted", version_id, version.scope_id, detail))
    try:
        await uow.insert(INSERT_VERSIONS, rows)
    except IntegrityConstraintViolationError:
        raise InvalidArgument("These bytes are not stored. Upload them again.", "blob_id") from None
    return ids


async def replace_tags(
    uow: UnitOfWork, version: StoredVersion, tagged: StoredTags, actor: str
) -> bool:
    """Give the version and the files inside it these tags. Return whether that changed any."""
    if changed := await uow.rows(REPLACE_TAGS, id=version.id, **tagged._asdict()):
        changed += await uow.rows(REPLACE_MEMBERS_TAGS, id=version.document_id, **tagged._asdict())
    for version_id in changed:
        uow.audit(AuditEntry(actor, "version.tagged", version_id, version.scope_id))
    return bool(changed)
