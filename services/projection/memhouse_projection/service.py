"""The projection service's RPCs, and its work on the `projection` lane."""

from dataclasses import dataclass
from functools import partial

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_lanes.outcomes import Snooze
from memhouse_lanes.remote_steps import to_message
from memhouse_lanes.service import Service, Wiring
from memhouse_models.embedding import Embedding
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.meter import Purpose
from memhouse_projection.context.context import get_context
from memhouse_projection.indexing.keywords import KEYWORDS
from memhouse_projection.indexing.maintenance import Maintenance, request_rebuild
from memhouse_projection.indexing.progress import list_indexes
from memhouse_projection.indexing.refresh import Refresh
from memhouse_projection.indexing.removal import purge, unindex_masked
from memhouse_projection.indexing.vectors import VectorIndex
from memhouse_projection.indexing.versions import index_version
from memhouse_projection.preview import preview
from memhouse_projection.searching.neighbours import find_neighbours
from memhouse_projection.searching.search import Search
from memhouse_projection.searching.sketches import Sketches
from memhouse_rpc.caller import Caller
from memhouse_rpc.values import parse_id
from memhouse_store.database import Store
from memhouse_store.runs import Kind


@dataclass(frozen=True)
class ProjectionService:
    store: Store
    embedding: Embedding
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
            return pb.FindNeighboursResponse(setback=to_message(failure.setback()))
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
        try:
            more = await step(KEYWORDS) or await step(
                await VectorIndex.current(self.store, self.embedding, Purpose.of(caller.run))
            )
        except ModelFailure as failure:
            return pb.IndexVersionResponse(setback=to_message(failure.setback()))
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


async def build(wiring: Wiring, gateway: ModelGateway) -> Service:
    store, embedding, sketches = wiring.store, Embedding(gateway), Sketches()
    await embedding.warm_up()
    maintenance = Maintenance(wiring, embedding)
    return Service(
        servicers=[
            ProjectionService(store, embedding, sketches, Search(store, embedding, sketches))
        ],
        handlers={
            Kind.REFRESH: Refresh(store, embedding, wiring.attempts.crowd).run,
            Kind.REEMBED: maintenance.reembed,
            Kind.REBUILD: maintenance.rebuild,
        },
        loops=[partial(sketches.forget_dropped, wiring.broker), gateway.meter.write_queries],
    )
