"""Writes an Account's archive: its rows from one snapshot, and then the blobs that they name."""

import hashlib
from contextlib import aclosing
from dataclasses import dataclass
from importlib.metadata import version
from typing import IO
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from sqlalchemy import text

from memhouse.document.v1.document_pb2 import ReadBlobRequest, ReadBlobResponse
from memhouse.errors import DataLoss, Unavailable
from memhouse.portability.v1 import portability_pb2 as pb
from memhouse_portability.manifest import BLOBS, MANIFEST, VERSION, Listed, Manifest
from memhouse_portability.progress import begin
from memhouse_portability.records import RECORDS, Records
from memhouse_portability.spool_file import in_thread
from memhouse_store.audit import AuditEntry
from memhouse_store.legacy import Row, Rows
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.service import Dependencies

MOST_SNAPSHOTS = 3

SPELLING = text("""
    SELECT set_config('TimeZone', 'UTC', true), set_config('extra_float_digits', '1', true)
""")
ACCOUNT = text("""
    SELECT now() AS exported_at, account_id, name AS account_name,
           concat_ws(':', account_id, seq, encode(hash, 'hex')) AS audit_head
    FROM admin.accounts JOIN ledger.audit_heads USING (account_id)
""")
NAMED_BLOBS = text("""
    SELECT DISTINCT ON (blob_id) blob_id, hash, size, document_id FROM ingest.versions
    ORDER BY blob_id
""")
IS_NAMED = text("SELECT true FROM ingest.versions WHERE blob_id = :id LIMIT 1")


class _Erased(Exception):
    """An erasure has deleted a blob since the snapshot."""


@dataclass(frozen=True)
class Export:
    deps: Dependencies
    account_id: UUID
    progress: pb.Progress

    async def write(self, file: IO[bytes], actor: str) -> Manifest:
        async with self.deps.store.unit_of_work(self.account_id) as uow:
            uow.audit(AuditEntry(actor, "account.exported", self.account_id))
            await uow.commit()
        for _ in range(MOST_SNAPSHOTS):
            try:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    return await self._fill(archive)
            except _Erased:
                file.seek(0)
                await in_thread(file.truncate)
        raise Unavailable("Documents were erased while they were being exported. Try again.")

    async def _fill(self, archive: ZipFile) -> Manifest:
        begin(self.progress, pb.STAGE_RECORDS)
        async with self.deps.store.unit_of_work(self.account_id, snapshot=True) as uow:
            await uow.execute(SPELLING)
            account = await uow.one(ACCOUNT)
            files = {kind.path: await self._add_records(archive, uow, kind) for kind in RECORDS}
            blobs: Rows = await uow.rows(NAMED_BLOBS)
        manifest = Manifest(
            format="memhouse-archive",
            version=VERSION,
            release=version("memhouse"),
            **account._asdict(),
            blobs=len(blobs),
            files=files,
        )
        with archive.open(MANIFEST, "w") as member:
            member.write(manifest.model_dump_json(indent=2).encode() + b"\n")
        begin(self.progress, pb.STAGE_BLOBS, sum(blob.size for blob in blobs))
        for blob in blobs:
            try:
                await self._add_blob(archive, blob)
            except DataLoss:
                raise await self._why_lost(blob) from None
        return manifest

    async def _add_records(self, archive: ZipFile, uow: UnitOfWork, kind: Records) -> Listed:
        digest = hashlib.sha256()
        with archive.open(kind.path, "w", force_zip64=True) as member:

            async def take(piece: bytes) -> None:
                digest.update(piece)
                self.progress.done += await in_thread(member.write, piece)

            records = await uow.copy_json(kind.select, take)
        size = archive.getinfo(kind.path).file_size
        return Listed(sha256=digest.hexdigest(), bytes=size, records=records)

    async def _add_blob(self, archive: ZipFile, blob: Row) -> None:
        """It is not compressed: most documents already are."""
        wanted = ReadBlobRequest(blob_id=str(blob.blob_id), sha256=blob.hash)
        token = self.deps.signer.for_export(self.account_id)
        with archive.open(ZipInfo(BLOBS + blob.hash.hex()), "w") as member:
            pieces = self.deps.channels.receive(wanted, ReadBlobResponse, token)
            async with aclosing(pieces):
                async for piece in pieces:
                    self.progress.done += await in_thread(member.write, piece.file)

    async def _why_lost(self, blob: Row) -> Exception:
        async with self.deps.store.unit_of_work(self.account_id) as uow:
            if not await uow.row(IS_NAMED, id=blob.blob_id):
                return _Erased()
        return DataLoss(
            f"The stored bytes of document {blob.document_id}, with SHA-256 {blob.hash.hex()}, "
            "are missing or damaged. Upload that file again, or erase the document."
        )
