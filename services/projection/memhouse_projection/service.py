"""The projection service's RPCs, and its work on the `projection` lane."""

from dataclasses import dataclass

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_lanes.service import Service, Wiring
from memhouse_models.embedding import Embedding
from memhouse_models.gateway import ModelGateway
from memhouse_projection.refresh import Refresh
from memhouse_projection.search import Search
from memhouse_rpc.caller import Caller
from memhouse_store.runs import Kind


@dataclass(frozen=True)
class ProjectionService:
    search: Search

    async def Search(self, request: pb.SearchRequest, caller: Caller) -> pb.SearchResponse:
        return await self.search.answer(request, caller)


async def build(wiring: Wiring, gateway: ModelGateway) -> Service:
    embedding = Embedding(gateway)
    await embedding.warm_up()
    return Service(
        servicers=[ProjectionService(Search(wiring.store, embedding))],
        handlers={Kind.REFRESH: Refresh(wiring.store, embedding).run},
    )
