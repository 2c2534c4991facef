"""Gives a document version its keywords and vectors, at the request of its run."""

import time
from collections.abc import Sequence
from uuid import UUID

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_jobs.leases import Lease
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.failures import ModelFailure
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.indexing.document_versions import index_versions
from memhouse_projection.indexing.index import Index
from memhouse_projection.indexing.keywords import KEYWORD_INDEX
from memhouse_projection.indexing.vectors import VectorIndex
from memhouse_store.database import Store
from memhouse_store.group_commit import GroupCommit
from memhouse_workers.failure_protos import to_message
from memhouse_workers.job_failures import Snooze

TIME_SLICE_SECONDS = 60  # then the caller frees its worker slot, and calls again later
MAX_VERSIONS_PER_GROUP = 16


class PendingVersionIndexer:
    """An Account's small versions share their transactions and their calls to the embedder."""

    def __init__(self, store: Store, embedding: EmbeddingClient) -> None:
        self._store = store
        self._embedding = embedding
        self._groups = GroupCommit(self._index_group, lambda _: 1 / MAX_VERSIONS_PER_GROUP)

    async def index(self, lease: Lease, *, is_small: bool) -> pb.IndexVersionResponse:
        if is_small:
            return await self._groups.submit(lease.account_id, lease)
        return await self._index([lease], keywords_first=True)

    async def _index_group(
        self, _account_id: UUID, leases: Sequence[Lease]
    ) -> list[pb.IndexVersionResponse]:
        return [await self._index(leases, keywords_first=False)] * len(leases)

    async def _index(
        self, leases: Sequence[Lease], *, keywords_first: bool
    ) -> pb.IndexVersionResponse:
        """An uploader finds a version by its keywords even if the embedder fails."""
        deadline = time.monotonic() + TIME_SLICE_SECONDS

        async def catch_up(*indexes: Index) -> bool:
            while await index_versions(self._store, leases, [e.run_id for e in leases], indexes):
                if time.monotonic() >= deadline:
                    return False
            return True

        if keywords_first and not await catch_up(KEYWORD_INDEX):
            return pb.IndexVersionResponse(done=False)
        try:
            origin = CallOrigin.of(leases[0])
            vectors = await VectorIndex.current(self._store, self._embedding, origin)
            return pb.IndexVersionResponse(done=await catch_up(KEYWORD_INDEX, vectors))
        except ModelFailure as failure:
            await catch_up(KEYWORD_INDEX)
            return pb.IndexVersionResponse(setback=to_message(failure.as_job_failure()))
        except Snooze as snooze:
            return pb.IndexVersionResponse(setback=to_message(snooze))
