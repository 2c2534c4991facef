"""The projection service's RPCs, and its work on the `projection` lane."""

from dataclasses import dataclass

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_lanes.remote_steps import to_message
from memhouse_lanes.service import Service, Wiring
from memhouse_models.embedding import Embedding
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.meter import Purpose
from memhouse_projection.chunks import ChunkIndex
from memhouse_projection.items import KEYWORDS
from memhouse_projection.masking import Masking
from memhouse_projection.refresh import Refresh
from memhouse_projection.removal import purge
from memhouse_projection.search import Search
from memhouse_rpc.caller import Caller
from memhouse_rpc.values import parse_id
from memhouse_store.runs import Kind


@dataclass(frozen=True)
class ProjectionService:
    search: Search
    chunks: ChunkIndex
    masking: Masking

    async def Search(self, request: pb.SearchRequest, caller: Caller) -> pb.SearchResponse:
        return await self.search.answer(request, caller)

    async def IndexVersion(
        self, request: pb.IndexVersionRequest, caller: Caller
    ) -> pb.IndexVersionResponse:
        version_id = caller.run.run_id
        purpose = Purpose.of(caller.run)
        try:
            if not (more := await self.chunks.step(version_id, KEYWORDS, caller.run)):
                embedder = await self.chunks.embedding.identity(purpose)
                more = await self.chunks.step(version_id, embedder, caller.run)
        except ModelFailure as failure:
            return pb.IndexVersionResponse(setback=to_message(failure.setback()))
        return pb.IndexVersionResponse(done=not more)

    async def PurgeIndexes(
        self, request: pb.PurgeIndexesRequest, caller: Caller
    ) -> pb.PurgeIndexesResponse:
        token = await purge(self.chunks.store, caller.run, request.page_token)
        return pb.PurgeIndexesResponse(next_page_token=token)

    async def Reindex(self, request: pb.ReindexRequest, caller: Caller) -> pb.ReindexResponse:
        await self.masking.reindex(caller.run, [parse_id(i, "item") for i in request.item_ids])
        return pb.ReindexResponse()


async def build(wiring: Wiring, gateway: ModelGateway) -> Service:
    embedding = Embedding(gateway)
    await embedding.warm_up()
    chunks = ChunkIndex(wiring.store, embedding)
    search, masking = Search(wiring.store, embedding), Masking(wiring.store, embedding)
    return Service(
        servicers=[ProjectionService(search, chunks, masking)],
        handlers={Kind.REFRESH: Refresh(wiring.store, embedding, chunks, masking).run},
    )
