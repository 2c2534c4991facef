"""Writes an Account's archive: its rows from one snapshot, and then the blobs they refer to."""

import hashlib
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from typing import IO, NamedTuple
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from memhouse.document.v1.document_pb2 import ReadBlobRequest, ReadBlobResponse
from memhouse.errors import DataLoss, Unavailable
from memhouse.portability.v1 import portability_pb2 as pb
from memhouse_portability.manifest import (
    BLOB_FOLDER,
    FORMAT_VERSION,
    MANIFEST_PATH,
    FileEntry,
    Manifest,
)
from memhouse_portability.progress import begin_stage
from memhouse_portability.records import RECORD_KINDS, RecordKind
from memhouse_portability.spool_file import in_thread
from memhouse_store.audit import AuditEntry
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.service import Dependencies

MAX_ATTEMPTS = 3


class AccountRow(NamedTuple):
    """The manifest's fields that come from the database."""

    exported_at: datetime
    account_id: UUID
    account_name: str
    audit_head: str


class BlobRow(NamedTuple):
    """A blob that a version refers to, with one of the documents that use it."""

    blob_id: UUID
    hash: bytes
    size: int
    document_id: UUID


# Times and floats are written alike, and exactly, whatever the server's settings are.
SET_OUTPUT_FORMAT = Statement("""
    SELECT set_config('TimeZone', 'UTC', true), set_config('extra_float_digits', '1', true)
""")
SELECT_ACCOUNT = Query(
    AccountRow,
    """
    SELECT now() AS exported_at, account_id, name AS account_name,
           concat_ws(':', account_id, seq, encode(hash, 'hex')) AS audit_head
    FROM admin.accounts JOIN ledger.audit_heads USING (account_id)
    """,
)
SELECT_REFERENCED_BLOBS = Query(
    BlobRow,
    """
    SELECT DISTINCT ON (blob_id) blob_id, hash, size, document_id FROM ingest.versions
    ORDER BY blob_id
    """,
)
IS_BLOB_REFERENCED = Statement("SELECT true FROM ingest.versions WHERE blob_id = :id LIMIT 1")
SELECT_RECORDS = {kind.name: Statement(kind.select_sql) for kind in RECORD_KINDS}


class _BlobErased(Exception):
    """An erasure has deleted a blob since the snapshot."""


@dataclass(frozen=True)
class Exporter:
    """One export of an Account. It updates `progress` as it goes."""

    deps: Dependencies
    account_id: UUID
    progress: pb.Progress

    async def write(self, file: IO[bytes], actor: str) -> Manifest:
        """Write the archive. If an erasure deletes one of its blobs meanwhile, start again."""
        async with self.deps.store.unit_of_work(self.account_id) as uow:
            uow.audit(AuditEntry(actor, "account.exported", self.account_id))
            await uow.commit()
        for _ in range(MAX_ATTEMPTS):
            try:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    return await self._write_archive(archive)
            except _BlobErased:
                file.seek(0)
                await in_thread(file.truncate)
        raise Unavailable("Documents were erased while they were being exported. Try again.")

    async def _write_archive(self, archive: ZipFile) -> Manifest:
        begin_stage(self.progress, pb.STAGE_RECORDS)
        async with self.deps.store.unit_of_work(self.account_id, snapshot=True) as uow:
            await uow.execute(SET_OUTPUT_FORMAT)
            account = await uow.one(SELECT_ACCOUNT)
            files = {
                kind.path: await self._add_records(archive, uow, kind) for kind in RECORD_KINDS
            }
            blobs = await uow.rows(SELECT_REFERENCED_BLOBS)
        manifest = Manifest(
            format="memhouse-archive",
            version=FORMAT_VERSION,
            release=version("memhouse"),
            **account._asdict(),
            blobs=len(blobs),
            files=files,
        )
        with archive.open(MANIFEST_PATH, "w") as member:
            member.write(manifest.model_dump_json(indent=2).encode() + b"\n")
        begin_stage(self.progress, pb.STAGE_BLOBS, sum(blob.size for blob in blobs))
        for blob in blobs:
            try:
                await self._add_blob(archive, blob)
            except DataLoss:
                raise await self._lost_blob_error(blob) from None
        return manifest

    async def _add_records(self, archive: ZipFile, uow: UnitOfWork, kind: RecordKind) -> FileEntry:
        digest = hashlib.sha256()
        with archive.open(kind.path, "w", force_zip64=True) as member:

            async def write_chunk(chunk: bytes) -> None:
                digest.update(chunk)
                self.progress.done += await in_thread(member.write, chunk)

            records = await uow.copy_json(SELECT_RECORDS[kind.name].sql, write_chunk)
        size = archive.getinfo(kind.path).file_size
        return FileEntry(sha256=digest.hexdigest(), bytes=size, records=records)

    async def _add_blob(self, archive: ZipFile, blob: BlobRow) -> None:
        """Store it without compression, since most documents are compressed already."""
        request = ReadBlobRequest(blob_id=str(blob.blob_id), sha256=blob.hash)
        token = self.deps.signer.for_export(self.account_id)
        with archive.open(ZipInfo(BLOB_FOLDER + blob.hash.hex()), "w") as member:
            chunks = self.deps.channels.receive(request, ReadBlobResponse, token)
            async with aclosing(chunks):
                async for chunk in chunks:
                    self.progress.done += await in_thread(member.write, chunk.file)

    async def _lost_blob_error(self, blob: BlobRow) -> Exception:
        async with self.deps.store.unit_of_work(self.account_id) as uow:
            if not await uow.exists(IS_BLOB_REFERENCED, id=blob.blob_id):
                return _BlobErased()
        return DataLoss(
            f"The stored bytes of document {blob.document_id}, with SHA-256 {blob.hash.hex()}, "
            "are missing or damaged. Upload that file again, or erase the document."
        )
