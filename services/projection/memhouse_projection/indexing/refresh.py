"""A scope's refresh: indexes what has arrived since the last one, as its run's plan says."""

import time
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_INDEX
from memhouse_jobs import leases
from memhouse_jobs.leases import Lease, Outcome
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.failures import ModelFailure
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.indexing.change_feeds import Backlog, Cursor
from memhouse_projection.indexing.document_versions import index_version
from memhouse_projection.indexing.index import Index, lock_indexes
from memhouse_projection.indexing.removal import clear_scope
from memhouse_projection.indexing.stages import PLANS, STAGES, Stage
from memhouse_projection.indexing.vectors import VectorIndex
from memhouse_rpc.throttling import LoadGauge
from memhouse_store.audit import ChangeFeed
from memhouse_store.database import Store
from memhouse_workers.job_failures import JobFailure, Retry, Snooze
from memhouse_workers.runner import Job

GIVE_WAY_SECONDS = 3
SLICE_SECONDS = 2  # for each index and feed. Then the later stages, and other scopes, have a turn.

TAKE_REBUILD = text("DELETE FROM projection.due_rebuilds WHERE scope_id = :id RETURNING scope_id")


def setback_of(failure: ModelFailure) -> JobFailure:
    """The lane's other jobs go on, since they have work that needs no embedder."""
    setback = failure.as_job_failure()
    pauses = isinstance(setback, Snooze) or (isinstance(setback, Retry) and setback.not_before)
    return Snooze(failure.seconds, failure.error_class) if pauses else setback


@dataclass(frozen=True)
class Refresh:
    store: Store
    embedding: EmbeddingClient
    load: LoadGauge

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_INDEX)
        lease, scope_id, plan = job.claim.lease, job.claim.scope_id, job.claim.plan
        if scope_id is None or plan is None:
            raise ValueError("A refresh has a scope and a plan.")
        await self.load.give_way(GIVE_WAY_SECONDS)
        async with self.store.unit_of_work(lease.account_id) as uow:
            await leases.fence(uow, lease)
            if await uow.row(TAKE_REBUILD, id=scope_id):
                await clear_scope(uow, scope_id)
            backlog = await Backlog.of(uow, scope_id)
            await uow.commit()
        attempt = _Attempt(self.store, self.embedding, self.load, lease, scope_id, backlog)
        for stage in PLANS[plan]:
            await attempt.work(stage)
        try:
            await attempt.finish()
        except ModelFailure as failure:
            raise setback_of(failure) from None
        return {s.name: "completed" if s in PLANS[plan] else "profile_disabled" for s in STAGES}


@dataclass
class _Attempt:
    store: Store
    embedding: EmbeddingClient
    load: LoadGauge
    lease: Lease
    scope_id: UUID
    backlog: Backlog
    vectors: VectorIndex | None = None
    failure: ModelFailure | None = None
    unfinished: bool = False

    async def work(self, stage: Stage) -> None:
        """A failing embedder holds up only the vectors."""
        await self._catch_up(stage, stage.index)
        if stage.embeds and not self.failure:
            try:
                purpose = CallOrigin.of(self.lease)
                self.vectors = self.vectors or await VectorIndex.current(
                    self.store, self.embedding, purpose
                )
                await self._catch_up(stage, self.vectors)
            except ModelFailure as failure:
                self.failure = failure

    async def finish(self) -> None:
        if self.unfinished:
            raise Snooze(0)
        if self.failure:
            raise self.failure
        if self.vectors and any(":" in i for i in self.backlog.indexes - {self.vectors.name}):
            await self.vectors.confirm()
            async with self.store.unit_of_work(self.lease.account_id) as uow:
                await leases.fence(uow, self.lease)
                await lock_indexes(uow, self.scope_id)
                await self.vectors.retire_others(uow, self.scope_id)
                await uow.commit()

    async def _catch_up(self, stage: Stage, index: Index) -> None:
        for feed in (feed for feed in stage.feeds if self.backlog.awaits(feed, index.name)):
            step = self._index_version if feed is ChangeFeed.VERSIONS else self._index_page
            cursor, seq = Cursor(self.scope_id, feed, index.name), 0
            deadline = time.monotonic() + SLICE_SECONDS
            while seq < self.backlog.last[feed] and time.monotonic() < deadline:
                if (seq := await step(cursor, index)) < self.backlog.last[feed]:
                    await self.load.give_way(GIVE_WAY_SECONDS)
            self.unfinished |= seq < self.backlog.last[feed]

    async def _index_page(self, cursor: Cursor, index: Index) -> int:
        """Return how far the cursor has come."""
        async with self.store.unit_of_work(self.lease.account_id, lookups=True) as uow:
            seq, items = await cursor.next_page(uow, index.page_size)
        write = await index.prepare(self.scope_id, items)
        async with self.store.unit_of_work(self.lease.account_id) as uow:
            await leases.fence(uow, self.lease)
            await lock_indexes(uow, self.scope_id)
            await write(uow)
            await cursor.advance(uow, seq)
            await uow.commit()
        return seq

    async def _index_version(self, cursor: Cursor, index: Index) -> int:
        """Its keywords and vectors came before its commit, but maybe from another embedder."""
        async with self.store.unit_of_work(self.lease.account_id) as uow:
            seq, version_id = await cursor.next_version(uow)
        if await index_version(self.store, self.lease, version_id, index):
            return seq - 1
        async with self.store.unit_of_work(self.lease.account_id) as uow:
            await leases.fence(uow, self.lease)
            await cursor.advance(uow, seq)
            await uow.commit()
        return seq
