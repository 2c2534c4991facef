"""A scope's refresh: indexes what has arrived since the last one, as its run's plan says."""

import asyncio
import time
from dataclasses import dataclass, replace

from pgvector import Vector

from memhouse.api.v1.options_pb2 import PERMISSION_INDEX
from memhouse_lanes.attempts import Job
from memhouse_lanes.outcomes import Snooze
from memhouse_models.embedding import Embedding
from memhouse_models.failures import ModelFailure
from memhouse_models.meter import Purpose
from memhouse_projection.cursors import Cursor
from memhouse_projection.items import KEYWORDS, KNOWLEDGE, MESSAGE
from memhouse_projection.terms import postings_of
from memhouse_store.bulk import BulkInsert
from memhouse_store.database import Store
from memhouse_store.leases import Outcome
from memhouse_store.runs import Plan

STAGES = {Plan.CURRENT: {"index_messages": MESSAGE, "index_knowledge": KNOWLEDGE}}

KEYWORD_PAGE = 500
VECTOR_PAGE = 64
SLICE_SECONDS = 2  # then a long refresh lets other scopes, and its own newer keywords, go first

ADD_POSTINGS = BulkInsert(
    "projection.postings",
    "ON CONFLICT DO NOTHING",
    scope_id="uuid",
    term="text",
    item_id="uuid",
    frequency="integer",
    item_length="integer",
)
ADD_VECTORS = BulkInsert(
    "projection.vectors",
    "ON CONFLICT DO NOTHING",
    scope_id="uuid",
    embedder="text",
    item_id="uuid",
    passage="integer",
    embedding="vector",
)


@dataclass(frozen=True)
class Refresh:
    store: Store
    embedding: Embedding

    async def run(self, job: Job) -> Outcome:
        job.require(PERMISSION_INDEX)
        scope_id, plan = job.claim.scope_id, job.claim.plan
        if scope_id is None or plan is None:
            raise ValueError("A refresh has a scope and a plan.")
        purpose = Purpose(job.caller.account_id, job.run_id)
        cursors = [Cursor(scope_id, item, KEYWORDS) for item in STAGES[plan].values()]
        deadline = time.monotonic() + SLICE_SECONDS
        # Keywords go first, so that a failing embedder holds none of them up.
        for cursor in cursors:
            while await self._index_keywords(cursor, purpose):
                _yield_after(deadline)
        try:
            for cursor in cursors:
                while await self._index_vectors(cursor, purpose):
                    _yield_after(deadline)
        except ModelFailure as failure:
            setback = failure.setback()
            if isinstance(setback, Snooze):
                setback = replace(setback, whole_lane=False)
            raise setback from None
        return dict.fromkeys(STAGES[plan], "completed")

    async def _index_keywords(self, cursor: Cursor, purpose: Purpose) -> bool:
        async with self.store.unit_of_work(purpose.account_id) as uow:
            page = await cursor.next_page(uow, KEYWORD_PAGE)
        if page is None:
            return False
        postings = await asyncio.to_thread(postings_of, page.texts)
        rows = [posting._asdict() | {"scope_id": cursor.scope_id} for posting in postings]
        async with self.store.unit_of_work(purpose.account_id) as uow:
            await cursor.advance(uow, page, sum(posting.frequency for posting in postings))
            await uow.insert(ADD_POSTINGS, rows)
            await uow.commit()
        return True

    async def _index_vectors(self, cursor: Cursor, purpose: Purpose) -> bool:
        cursor = replace(cursor, index=await self.embedding.identity(purpose))
        async with self.store.unit_of_work(purpose.account_id) as uow:
            page = await cursor.next_page(uow, VECTOR_PAGE)
        if page is None:
            return False
        rows: list[dict[str, object]] = []
        if page.texts:
            made = await self.embedding.embed(list(page.texts.values()), purpose)
            if made.embedder != cursor.index:
                return True  # the embedder has just changed, and has a cursor of its own
            place = {"scope_id": cursor.scope_id, "embedder": made.embedder}
            rows = [
                place | {"item_id": item_id, "passage": at, "embedding": Vector(vector).to_text()}
                for item_id, vectors in zip(page.texts, made.vectors, strict=True)
                for at, vector in enumerate(vectors)
            ]
        async with self.store.unit_of_work(purpose.account_id) as uow:
            await cursor.advance(uow, page)
            await uow.insert(ADD_VECTORS, rows)
            await uow.commit()
        return True


def _yield_after(deadline: float) -> None:
    if time.monotonic() >= deadline:
        raise Snooze(0)
