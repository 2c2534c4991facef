"""A scope's refresh: indexes what has arrived since the last one, as its run's plan says."""

import time
from dataclasses import dataclass, replace

from memhouse.api.v1.options_pb2 import PERMISSION_INDEX
from memhouse_lanes.attempts import Job
from memhouse_lanes.outcomes import Setback, Snooze
from memhouse_models.embedding import Embedding
from memhouse_models.failures import ModelFailure
from memhouse_models.meter import Purpose
from memhouse_projection.chunks import ChunkIndex
from memhouse_projection.cursors import Cursor
from memhouse_projection.indexes import entries_for, page_size
from memhouse_projection.items import CHUNK, KEYWORDS, KNOWLEDGE, MESSAGE
from memhouse_projection.masking import Masking
from memhouse_store import leases
from memhouse_store.database import Store
from memhouse_store.leases import Lease, Outcome
from memhouse_store.runs import Plan

STAGES = {Plan.CURRENT: {"index_sources": (MESSAGE, CHUNK), "index_knowledge": (KNOWLEDGE,)}}

SLICE_SECONDS = 2  # then a long refresh lets other scopes, and its own newer keywords, go first


def _setback(failure: ModelFailure) -> Setback:
    """The lane's other jobs go on, since they have work that needs no embedder."""
    setback = failure.setback()
    return replace(setback, whole_lane=False) if isinstance(setback, Snooze) else setback


@dataclass(frozen=True)
class Refresh:
    store: Store
    embedding: Embedding
    chunks: ChunkIndex
    masking: Masking

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_INDEX)
        scope_id, plan = job.claim.scope_id, job.claim.plan
        if scope_id is None or plan is None:
            raise ValueError("A refresh has a scope and a plan.")
        purpose = Purpose.of(job.claim.lease)
        items = [item for stage in STAGES[plan].values() for item in stage]
        deadline = time.monotonic() + SLICE_SECONDS
        try:
            # Keywords go first, so that a failing embedder holds none of them up.
            for item, vectors in [(item, vectors) for vectors in (False, True) for item in items]:
                step = self._index_version if item is CHUNK else self._index_page
                while True:
                    index = await self.embedding.identity(purpose) if vectors else KEYWORDS
                    if not await step(Cursor(scope_id, item, index), job.claim.lease):
                        break
                    if time.monotonic() >= deadline:
                        raise Snooze(0)
            while await self.masking.embed_page(scope_id, job.claim.lease):
                pass
        except ModelFailure as failure:
            raise _setback(failure) from None
        return dict.fromkeys(STAGES[plan], "completed")

    async def _index_page(self, cursor: Cursor, lease: Lease) -> bool:
        purpose = Purpose.of(lease)
        async with self.store.unit_of_work(purpose.account_id) as uow:
            page = await cursor.next_page(uow, page_size(cursor.index))
        if page is None:
            return False
        entries = await entries_for(
            cursor.index, cursor.scope_id, page.texts, self.embedding, purpose
        )
        if entries:
            async with self.store.unit_of_work(purpose.account_id) as uow:
                await leases.hold(uow, lease)
                await cursor.advance(uow, page, entries.total_length)
                await entries.write(uow)
                await uow.commit()
        return True

    async def _index_version(self, cursor: Cursor, lease: Lease) -> bool:
        """A version was indexed before its commit, but maybe not by today's embedder."""
        async with self.store.unit_of_work(lease.account_id) as uow:
            arrival = await cursor.next_arrival(uow)
        if arrival is None:
            return False
        version_id, page = arrival
        if not await self.chunks.step(version_id, cursor.index, lease):
            async with self.store.unit_of_work(lease.account_id) as uow:
                await cursor.advance(uow, page)
                await uow.commit()
        return True
