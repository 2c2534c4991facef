"""The refresh job: indexes what has changed in some of an Account's scopes.

Each page of changes is read once, and written to all indexes in one transaction. Only if the
embedder is slow do its vectors follow in another.
"""

import asyncio
import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_INDEX
from memhouse_jobs.leases import Outcome
from memhouse_jobs.runs import MaintenancePlan
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.failures import ModelFailure
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.indexing.backlog import Backlog, Cursor, advance
from memhouse_projection.indexing.change_feeds import (
    Change,
    FeedEntry,
    FeedRange,
    by_scope,
    read_changes,
    read_page,
)
from memhouse_projection.indexing.document_versions import index_versions
from memhouse_projection.indexing.index import (
    Index,
    IndexWrite,
    ItemsByScope,
    computed,
    lock_indexes,
)
from memhouse_projection.indexing.refresh_batch import RefreshBatch
from memhouse_projection.indexing.removal import unindex_scope
from memhouse_projection.indexing.stages import STAGES, STAGES_BY_PLAN
from memhouse_projection.indexing.text_indexes import text_write
from memhouse_projection.indexing.vectors import ItemKey, VectorIndex
from memhouse_rpc.load_gauge import LoadGauge
from memhouse_store.database import Store
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.job_failures import JobFailure, Retry, Snooze
from memhouse_workers.runner import Job

MAX_YIELD_SECONDS = 3  # how long a refresh pauses at most while the process is busy with calls
TIME_SLICE_SECONDS = 4  # for each part of an attempt, so that other jobs are not starved
EMBEDDER_WAIT_SECONDS = 0.05  # then a page is written without its vectors
EMBEDDING_SLICE_SECONDS = 1  # then the vectors so far are written, and the rest is read again
PAGE_CHANGES = 500
PAGE_CHANGES_UNDER_LOAD = 160  # computing a page's entries slows the process's calls
MAX_PART_CHARS = 48_000  # that are embedded in one go
MAX_VERSIONS = 100  # that are indexed together

TAKE_DUE_REBUILD = Statement(
    "DELETE FROM projection.due_rebuilds WHERE scope_id = :id RETURNING scope_id"
)
_TEXT_INDEXES = {stage.index.name: stage.index for stage in STAGES}


def refresh_failure(failure: ModelFailure) -> JobFailure:
    """Delay only this job, never the lane: its other jobs have work that needs no embedder."""
    outcome = failure.as_job_failure()
    pauses_lane = isinstance(outcome, Snooze) or (isinstance(outcome, Retry) and outcome.not_before)
    return Snooze(failure.seconds, failure.error_class) if pauses_lane else outcome


def _outcome(plan: MaintenancePlan) -> Outcome:
    return {
        s.name: "completed" if s in STAGES_BY_PLAN[plan] else "profile_disabled" for s in STAGES
    }


@dataclass(frozen=True)
class RefreshRunner:
    """The handler of the `refresh` job. Each scope gets the stages of its own run's plan."""

    store: Store
    embedding: EmbeddingClient
    load: LoadGauge
    lease: timedelta

    async def run(self, job: Job) -> None:
        job.require(PERMISSION_INDEX)
        await self.load.give_way(MAX_YIELD_SECONDS, job.claim.lease.account_id)
        async with RefreshBatch.around(self.store, job.claim, self.lease) as batch:
            plans = {
                scope_id: MaintenancePlan(c.plan or "") for scope_id, c in batch.claims.items()
            }
            attempt = _RefreshAttempt(batch, self.load, await self._backlog(batch, plans))
            await attempt.run(self.embedding)
            failed = attempt.failed_scopes()
            behind = attempt.backlog.scopes_behind()
            await batch.end(
                {
                    scope_id: None if scope_id in behind else _outcome(plan)
                    for scope_id, plan in plans.items()
                    if scope_id not in failed
                }
            )
        if attempt.failure:
            await batch.fail(failed, refresh_failure(attempt.failure))

    async def _backlog(self, batch: RefreshBatch, plans: Mapping[UUID, MaintenancePlan]) -> Backlog:
        """If the job's own scope is due for a rebuild, this first empties its indexes."""
        own_scope_id = next(iter(plans))
        async with self.store.unit_of_work(batch.lease.account_id, generic_plans=True) as uow:
            backlog = await Backlog.read(uow, plans)
            if own_scope_id not in backlog.due_rebuilds:
                return backlog
        async with self.store.unit_of_work(batch.lease.account_id) as uow:
            await batch.fence(uow)
            if await uow.exists(TAKE_DUE_REBUILD, id=own_scope_id):
                await unindex_scope(uow, own_scope_id)
            backlog = await Backlog.read(uow, plans)
            await uow.commit()
        return backlog


class _Update(NamedTuple):
    """Entries that are ready to be written, and where they take the cursors."""

    write: IndexWrite | None
    positions: dict[Cursor, int]


def _time_slice(seconds: float) -> Iterator[None]:
    """Yield once, and then again for as long as the slice lasts."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        yield


@dataclass
class _RefreshAttempt:
    batch: RefreshBatch
    load: LoadGauge
    backlog: Backlog
    vectors: VectorIndex | None = None  # None until the embedder's identity is known
    failure: ModelFailure | None = None  # the embedder's, after which it is not called again
    embedding: asyncio.Task[list[_Update]] | None = None  # beside which the other indexes go on

    async def run(self, client: EmbeddingClient) -> None:
        self.embedding = asyncio.create_task(self._find_embedder(client))
        try:
            await self._embedded(EMBEDDER_WAIT_SECONDS)
            await self._index_versions(_TEXT_INDEXES)
            await self._index_items()
            if self.vectors and not self.failure:
                await self._index_versions({self.vectors.name: self.vectors})
                await self._retire_other_embedders(self.vectors)
        except ModelFailure as failure:
            self.failure = failure
        finally:
            if self.embedding:
                self.embedding.cancel()
                await asyncio.gather(self.embedding, return_exceptions=True)

    def failed_scopes(self) -> set[UUID]:
        """Those that have nothing left to do but wait for the embedder."""
        if not self.failure:
            return set()
        failed = set(self.batch.claims)
        if self.vectors:
            unretired = self.backlog.scopes_with_other_embedders(self.vectors.name)
            failed = self.backlog.scopes_behind() | unretired
        return failed - self.backlog.scopes_behind(_TEXT_INDEXES)

    async def _find_embedder(self, client: EmbeddingClient) -> list[_Update]:
        try:
            origin = CallOrigin.of(self.batch.lease)
            self.vectors = await VectorIndex.current(self.batch.store, client, origin)
            self.backlog.add_vector_index(self.vectors.name)
        except ModelFailure as failure:
            self.failure = failure
        return []

    async def _embedded(self, seconds: float | None) -> list[_Update]:
        """What the embedder has finished, if it does so in time."""
        if not (self.embedding and (await asyncio.wait([self.embedding], timeout=seconds))[0]):
            return []
        finished, self.embedding = self.embedding, None
        return finished.result()

    async def _index_items(self) -> None:
        """Past its time slice, this goes on only while it has to wait for the embedder anyway."""
        deadline = time.monotonic() + TIME_SLICE_SECONDS
        for number in itertools.count():
            if number and not self.embedding and time.monotonic() > deadline:
                return
            vectors = None if self.embedding or self.failure else self.vectors
            names = [*_TEXT_INDEXES, vectors.name] if vectors else _TEXT_INDEXES
            if ranges := self.backlog.item_ranges(names):
                if number:
                    await self.load.give_way(MAX_YIELD_SECONDS, self.batch.lease.account_id)
                await self._index_page(ranges, vectors)
            elif self.embedding:
                await self._write(await self._embedded(None))
            else:
                return

    async def _index_page(self, ranges: Sequence[FeedRange], vectors: VectorIndex | None) -> None:
        size = PAGE_CHANGES_UNDER_LOAD if self.load.is_high else PAGE_CHANGES
        async with self._transaction() as uow:
            page = await read_page(uow, ranges, size)
            to_embed = [each for each in page if vectors and vectors.name in each.range.indexes]
            present = await vectors.present(uow, by_scope(to_embed)) if vectors else set()
        if vectors and to_embed:
            self.embedding = asyncio.create_task(self._embed(vectors, to_embed, present))
        updates = await _text_updates(page)
        await self._write(updates + await self._embedded(EMBEDDER_WAIT_SECONDS if to_embed else 0))

    async def _embed(
        self, vectors: VectorIndex, page: Sequence[Change], present: set[ItemKey]
    ) -> list[_Update]:
        """Embed the page in parts, so that a failure wastes little that was paid for."""
        parts, updates = _parts(page, vectors.page_size), []
        try:
            for part, _ in zip(parts, _time_slice(EMBEDDING_SLICE_SECONDS), strict=False):
                write = await vectors.prepare_page(by_scope(part), present)
                updates.append(_Update(write, _positions(part, vectors.name)))
        except ModelFailure as failure:
            self.failure = failure
        return updates

    async def _index_versions(self, indexes: Mapping[str, Index]) -> None:
        """Keywords and vectors were made before a version's commit, maybe by another embedder."""
        entries: list[FeedEntry] = []
        for _ in _time_slice(TIME_SLICE_SECONDS):
            if not entries:
                if not (ranges := self.backlog.version_ranges(indexes)):
                    return
                names = ranges[0].indexes
                alike = [each for each in ranges if each.indexes == names]
                async with self._transaction() as uow:
                    entries = await read_changes(uow, alike, MAX_VERSIONS)
            version_ids, due = [e.resource_id for e in entries], [indexes[name] for name in names]
            leases = [claim.lease for claim in self.batch.claims.values()]
            if not await index_versions(self.batch.store, leases, version_ids, due):
                await self._write([_Update(None, _positions(entries, name)) for name in names])
                entries = []

    async def _retire_other_embedders(self, vectors: VectorIndex) -> None:
        """Delete a previous embedder's vectors from the scopes that have all the new ones."""
        scope_ids = self.backlog.scopes_with_other_embedders(vectors.name)
        if scope_ids := scope_ids - self.backlog.scopes_behind():
            await vectors.check_embedder()
            async with self.batch.store.unit_of_work(self.batch.lease.account_id) as uow:
                await self.batch.fence(uow)
                await lock_indexes(uow, *scope_ids)
                for scope_id in scope_ids:
                    await vectors.delete_other_embedders(uow, scope_id)
                await uow.commit()

    def _transaction(self) -> AbstractAsyncContextManager[UnitOfWork]:
        return self.batch.store.unit_of_work(self.batch.lease.account_id, generic_plans=True)

    async def _write(self, updates: Sequence[_Update]) -> None:
        positions = {cursor: seq for each in updates for cursor, seq in each.positions.items()}
        if not positions:
            return
        async with self._transaction() as uow:
            await self.batch.fence(uow)
            await lock_indexes(uow, *{cursor.scope_id for cursor in positions})
            for write in filter(None, (each.write for each in updates)):
                await write(uow)
            await advance(uow, positions)
            await uow.commit()
        self.backlog.positions |= positions


def _parts(page: Sequence[Change], most: int) -> Iterator[list[Change]]:
    part: list[Change] = []
    characters = 0
    for change in page:
        part.append(change)
        characters += len(change.item.text) if change.item else 0
        if len(part) == most or characters >= MAX_PART_CHARS:
            yield part
            part, characters = [], 0
    if part:
        yield part


def _positions(changes: Sequence[Change | FeedEntry], index: str) -> dict[Cursor, int]:
    return {Cursor(each.range.scope_id, each.range.feed, index): each.seq for each in changes}


async def _text_updates(page: Sequence[Change]) -> list[_Update]:
    pages: dict[str, ItemsByScope] = {}
    positions: dict[Cursor, int] = {}
    for name in _TEXT_INDEXES:
        if changes := [each for each in page if name in each.range.indexes]:
            pages[name] = by_scope(changes)
            positions |= _positions(changes, name)
    if not pages:
        return []
    characters = sum(len(each.item.text) for each in page if each.item)
    return [_Update(await computed(partial(text_write, pages), characters), positions)]
