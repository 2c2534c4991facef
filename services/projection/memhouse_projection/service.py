"""The projection service's RPCs, and its work on the `projection` lane."""

import time
from dataclasses import dataclass
from functools import partial

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_jobs.kinds import JobKind
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.context.context import get_context
from memhouse_projection.indexing.document_versions import index_version
from memhouse_projection.indexing.keywords import KEYWORDS
from memhouse_projection.indexing.progress import list_indexes
from memhouse_projection.indexing.rebuild import Maintenance, request_rebuild
from memhouse_projection.indexing.refresh import Refresh
from memhouse_projection.indexing.removal import purge, unindex_masked
from memhouse_projection.indexing.vectors import VectorIndex
from memhouse_projection.reader_preview import preview
from memhouse_projection.search.neighbours import find_neighbours
from memhouse_projection.search.quantized_index import Sketches
from memhouse_projection.search.searcher import Search
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import parse_id
from memhouse_store.database import Store
from memhouse_workers.failure_messages import to_message
from memhouse_workers.job_failures import Snooze
from memhouse_workers.service import Dependencies, Service

INDEX_VERSION_SECONDS = 60  # then the caller frees its worker slot, and calls again later


@dataclass(frozen=True)
class ProjectionService:
    store: Store
    embedding: EmbeddingClient
    sketches: Sketches
    search: Search

    async def Search(self, request: pb.SearchRequest, caller: Caller) -> pb.SearchResponse:
        return await self.search.answer(request, caller)

    async def GetContext(
        self, request: pb.GetContextRequest, caller: Caller
    ) -> pb.GetContextResponse:
        return await get_context(self.store, request, caller)

    async def PreviewReader(
        self, request: pb.PreviewReaderRequest, caller: Caller
    ) -> pb.PreviewReaderResponse:
        return await preview(self.store, self.search, request, caller)

    async def FindNeighbours(
        self, request: pb.FindNeighboursRequest, caller: Caller
    ) -> pb.FindNeighboursResponse:
        try:
            found = await find_neighbours(
                self.store, self.embedding, self.sketches, caller.run, request
            )
        except ModelFailure as failure:
            return pb.FindNeighboursResponse(setback=to_message(failure.as_job_failure()))
        return pb.FindNeighboursResponse(neighbours=found)

    async def Rebuild(self, request: pb.RebuildRequest, caller: Caller) -> pb.RebuildResponse:
        return pb.RebuildResponse(run_id=str(await request_rebuild(self.store, caller)))

    async def ListIndexes(
        self, request: pb.ListIndexesRequest, caller: Caller
    ) -> pb.ListIndexesResponse:
        return await list_indexes(self.store, self.embedding, caller.account_id)

    async def IndexVersion(
        self, request: pb.IndexVersionRequest, caller: Caller
    ) -> pb.IndexVersionResponse:
        step = partial(index_version, self.store, caller.run, caller.run.run_id)
        deadline, more = time.monotonic() + INDEX_VERSION_SECONDS, True
        try:
            while more and time.monotonic() < deadline:
                more = await step(KEYWORDS) or await step(
                    await VectorIndex.current(self.store, self.embedding, CallOrigin.of(caller.run))
                )
        except ModelFailure as failure:
            return pb.IndexVersionResponse(setback=to_message(failure.as_job_failure()))
        except Snooze as snooze:
            return pb.IndexVersionResponse(setback=to_message(snooze))
        return pb.IndexVersionResponse(done=not more)

    async def PurgeIndexes(
        self, request: pb.PurgeIndexesRequest, caller: Caller
    ) -> pb.PurgeIndexesResponse:
        token = await purge(self.store, caller.run, request.page_token)
        return pb.PurgeIndexesResponse(next_page_token=token)

    async def Reindex(self, request: pb.ReindexRequest, caller: Caller) -> pb.ReindexResponse:
        await unindex_masked(self.store, caller, [parse_id(i, "item") for i in request.item_ids])
        return pb.ReindexResponse()


async def build(deps: Dependencies, gateway: ModelGateway) -> Service:
    store, embedding, sketches = deps.store, EmbeddingClient(gateway), Sketches()
    await embedding.warm_up()
    maintenance = Maintenance(deps, embedding)
    return Service(
        servicers=[
            ProjectionService(store, embedding, sketches, Search(store, embedding, sketches))
        ],
        handlers={
            JobKind.REFRESH: Refresh(store, embedding, deps.runner.load).run,
            JobKind.REEMBED: maintenance.reembed,
            JobKind.REBUILD: maintenance.rebuild,
        },
        loops=[partial(sketches.forget_dropped, deps.broker), gateway.meter.write_queries],
    )
