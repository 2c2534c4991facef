"""Stores what the parser made of versions. Small versions share a transaction."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from memhouse_document.parsing.pool import Container, Finding
from memhouse_document.parsing.unread import UnreadPage
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind, Lane
from memhouse_jobs.lease_batches import fence_each, hand_over_each
from memhouse_jobs.leases import Lease
from memhouse_sensitivity.topics import has_secret
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.database import Store
from memhouse_store.group_commit import GroupCommit
from memhouse_store.ids import chunk_id
from memhouse_store.sql import Query, Statement

CHUNKS_PER_STATEMENT = 500
MAX_GROUPED_CHUNKS = 50  # in a version that shares a transaction

# An interrupted attempt's chunks are overwritten: another parser release may have made them.
UPSERT_CHUNKS = BulkInsert(
    "document.chunks",
    "ON CONFLICT (account_id, id) DO UPDATE SET (section, start, page, heading, text, ocr, "
    "may_hold_secret) = (excluded.section, excluded.start, excluded.page, excluded.heading, "
    "excluded.text, excluded.ocr, excluded.may_hold_secret)",
    id="uuid",
    version_id="uuid",
    position="integer",
    section="integer",
    start="bigint",
    page="integer",
    heading="text",
    text="text",
    ocr="boolean",
    may_hold_secret="boolean",
)
# Offsets into a version's former text mean nothing in another. True for each that had any.
UNANCHOR_IF_CHANGED = Query(
    bool,
    """
    SELECT governance.unanchor(id)
    FROM unnest(:ids ::uuid[], :digests ::bytea[]) AS new (id, digest)
    WHERE digest IS DISTINCT FROM (SELECT digest FROM document.parses WHERE version_id = new.id)
    """,
)
FINISH_PARSES = Statement("""
    WITH surplus AS (
        DELETE FROM document.chunks WHERE version_id = ANY (:ids)
           AND position >= (:chunks ::integer[])[array_position(:ids, version_id)])
    INSERT INTO document.parses (version_id, chunks, sections, unread_pages, digest)
    SELECT * FROM unnest(:ids ::uuid[], :chunks ::integer[], :sections ::integer[],
                         :unread ::text[]::jsonb[], :digests ::bytea[])
    ON CONFLICT (account_id, version_id) DO UPDATE
    SET (chunks, sections, unread_pages, digest, error_class) =
        (excluded.chunks, excluded.sections, excluded.unread_pages, excluded.digest, NULL)
""")


@dataclass
class Parse:
    """Collects the parser's answers for one version."""

    lease: Lease
    version_id: UUID
    chunks: int = 0
    sections: int = 0
    unsaved: list[dict[str, object]] = field(default_factory=list)  # rows of chunks
    unread: list[dict[str, object]] = field(default_factory=list)
    digest: "hashlib._Hash" = field(default_factory=hashlib.sha256)
    hands_over: bool = False  # storing it also queues its run for extraction
    is_container: bool = False

    def add(self, chunk: Finding) -> None:
        if isinstance(chunk, Container):
            self.is_container = True
            return
        if isinstance(chunk, UnreadPage):
            self.unread.append({"page": chunk.page, "reason": chunk.reason})
            return
        self.unsaved.append(
            chunk._asdict()
            | {
                "id": chunk_id(self.version_id, self.chunks),
                "version_id": self.version_id,
                "position": self.chunks,
                "may_hold_secret": has_secret(f"{chunk.heading or ''}\n{chunk.text}"),
            }
        )
        self.chunks, self.sections = self.chunks + 1, chunk.section + 1
        self.digest.update(json.dumps([chunk.start, chunk.heading, chunk.text]).encode())


class ParseWriter:
    """Writes chunks, and the row that marks a version as parsed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._groups = GroupCommit(self._write, lambda parse: parse.chunks / CHUNKS_PER_STATEMENT)

    async def save_chunks(self, parse: Parse) -> None:
        """Store the chunks so far, so that a long file is never held in memory."""
        async with self._store.unit_of_work(parse.lease.account_id) as uow:
            await fence_each(uow, [parse.lease])
            await uow.insert(UPSERT_CHUNKS, parse.unsaved)
            await uow.commit()
        parse.unsaved = []

    async def finish(self, parse: Parse) -> None:
        if parse.hands_over and parse.chunks <= MAX_GROUPED_CHUNKS:
            await self._groups.submit(parse.lease.account_id, parse)
        else:
            await self._write(parse.lease.account_id, [parse])

    async def _write(self, account_id: UUID, parses: Sequence[Parse]) -> list[None]:
        rows = [row for parse in parses for row in parse.unsaved]
        keys = {
            "ids": [parse.version_id for parse in parses],
            "digests": [parse.digest.digest() for parse in parses],
        }
        async with self._store.unit_of_work(account_id) as uow:
            await fence_each(uow, [parse.lease for parse in parses])
            for at in range(0, len(rows), CHUNKS_PER_STATEMENT):
                await uow.insert(UPSERT_CHUNKS, rows[at : at + CHUNKS_PER_STATEMENT])
            if any(await uow.rows(UNANCHOR_IF_CHANGED, **keys)):
                queue.enqueue_at_commit(uow, runs.singleton(account_id, JobKind.FOLLOW_UP))
            await uow.execute(
                FINISH_PARSES,
                **keys,
                chunks=[parse.chunks for parse in parses],
                sections=[parse.sections for parse in parses],
                unread=[json.dumps(parse.unread) for parse in parses],
            )
            if leases := [parse.lease for parse in parses if parse.hands_over]:
                await hand_over_each(uow, leases, Lane.INGEST)
            await uow.commit()
        return [None] * len(parses)
