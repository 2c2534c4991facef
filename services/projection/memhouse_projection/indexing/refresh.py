"""The refresh job: indexes what has changed in one scope since its last refresh."""

import time
from dataclasses import dataclass
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_INDEX
from memhouse_jobs import leases
from memhouse_jobs.leases import Lease, Outcome
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.failures import ModelFailure
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.indexing.change_feeds import Backlog, FeedCursor
from memhouse_projection.indexing.document_versions import index_version
from memhouse_projection.indexing.index import Index, lock_indexes
from memhouse_projection.indexing.removal import unindex_scope
from memhouse_projection.indexing.stages import STAGES, STAGES_BY_PLAN, Stage
from memhouse_projection.indexing.vectors import VectorIndex
from memhouse_rpc.throttling import LoadGauge
from memhouse_store.audit import ChangeFeed
from memhouse_store.database import Store
from memhouse_store.sql import Statement
from memhouse_workers.job_failures import JobFailure, Retry, Snooze
from memhouse_workers.runner import Job

MAX_YIELD_SECONDS = 3  # how long a refresh pauses at most while the process is busy with calls
# For each index and feed in one attempt, so that later stages and other scopes are not starved.
TIME_SLICE_SECONDS = 2

TAKE_DUE_REBUILD = Statement(
    "DELETE FROM projection.due_rebuilds WHERE scope_id = :id RETURNING scope_id"
)


def refresh_failure(failure: ModelFailure) -> JobFailure:
    """Delay only this job, never the lane: its other jobs have work that needs no embedder."""
    outcome = failure.as_job_failure()
    pauses_lane = isinstance(outcome, Snooze) or (isinstance(outcome, Retry) and outcome.not_before)
    return Snooze(failure.seconds, failure.error_class) if pauses_lane else outcome


@dataclass(frozen=True)
class RefreshRunner:
    """The handler of the `refresh` job. It runs the stages of the run's maintenance plan."""

    store: Store
    embedding: EmbeddingClient
    load: LoadGauge

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_INDEX)
        lease, scope_id, plan = job.claim.lease, job.claim.scope_id, job.claim.plan
        if scope_id is None or plan is None:
            raise ValueError("A refresh has a scope and a plan.")
        await self.load.give_way(MAX_YIELD_SECONDS)
        async with self.store.unit_of_work(lease.account_id) as uow:
            await leases.fence(uow, lease)
            if await uow.exists(TAKE_DUE_REBUILD, id=scope_id):
                await unindex_scope(uow, scope_id)
            backlog = await Backlog.read(uow, scope_id)
            await uow.commit()
        attempt = _RefreshAttempt(self.store, self.embedding, self.load, lease, scope_id, backlog)
        for stage in STAGES_BY_PLAN[plan]:
            await attempt.run_stage(stage)
        try:
            await attempt.finish()
        except ModelFailure as failure:
            raise refresh_failure(failure) from None
        return {
            s.name: "completed" if s in STAGES_BY_PLAN[plan] else "profile_disabled" for s in STAGES
        }


@dataclass
class _RefreshAttempt:
    store: Store
    embedding: EmbeddingClient
    load: LoadGauge
    lease: Lease
    scope_id: UUID
    backlog: Backlog
    vectors: VectorIndex | None = None
    failure: ModelFailure | None = None
    unfinished: bool = False

    async def run_stage(self, stage: Stage) -> None:
        """If the embedder fails, only the vector index falls behind."""
        await self._catch_up(stage, stage.index)
        if stage.embeds and not self.failure:
            try:
                origin = CallOrigin.of(self.lease)
                self.vectors = self.vectors or await VectorIndex.current(
                    self.store, self.embedding, origin
                )
                await self._catch_up(stage, self.vectors)
            except ModelFailure as failure:
                self.failure = failure

    async def finish(self) -> None:
        """Raise if work is left. Otherwise delete the vectors of any previous embedder."""
        if self.unfinished:
            raise Snooze(0)
        if self.failure:
            raise self.failure
        if self.vectors and any(":" in i for i in self.backlog.index_names - {self.vectors.name}):
            await self.vectors.check_embedder()
            async with self.store.unit_of_work(self.lease.account_id) as uow:
                await leases.fence(uow, self.lease)
                await lock_indexes(uow, self.scope_id)
                await self.vectors.delete_other_embedders(uow, self.scope_id)
                await uow.commit()

    async def _catch_up(self, stage: Stage, index: Index) -> None:
        for feed in (feed for feed in stage.feeds if self.backlog.has_changes(feed, index.name)):
            step = self._index_version if feed is ChangeFeed.VERSIONS else self._index_page
            cursor, seq = FeedCursor(self.scope_id, feed, index.name), 0
            deadline = time.monotonic() + TIME_SLICE_SECONDS
            while seq < self.backlog.heads[feed] and time.monotonic() < deadline:
                if (seq := await step(cursor, index)) < self.backlog.heads[feed]:
                    await self.load.give_way(MAX_YIELD_SECONDS)
            self.unfinished |= seq < self.backlog.heads[feed]

    async def _index_page(self, cursor: FeedCursor, index: Index) -> int:
        """Return the cursor's new position."""
        async with self.store.unit_of_work(self.lease.account_id, generic_plans=True) as uow:
            seq, items = await cursor.next_page(uow, index.page_size)
        write = await index.prepare(self.scope_id, items)
        async with self.store.unit_of_work(self.lease.account_id) as uow:
            await leases.fence(uow, self.lease)
            await lock_indexes(uow, self.scope_id)
            await write(uow)
            await cursor.advance(uow, seq)
            await uow.commit()
        return seq

    async def _index_version(self, cursor: FeedCursor, index: Index) -> int:
        """Index one page of the next version's chunks, and return the cursor's new position.

        Its keywords and vectors were indexed before its commit, but maybe by another embedder.
        """
        async with self.store.unit_of_work(self.lease.account_id) as uow:
            ((seq, version_id),) = await cursor.next_changes(uow, 1)
        if await index_version(self.store, self.lease, version_id, index):
            return seq - 1
        async with self.store.unit_of_work(self.lease.account_id) as uow:
            await leases.fence(uow, self.lease)
            await cursor.advance(uow, seq)
            await uow.commit()
        return seq
