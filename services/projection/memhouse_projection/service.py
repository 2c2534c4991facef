"""The projection service's RPC handlers, and its job handlers on the `projection` lane."""

from dataclasses import dataclass
from functools import partial

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_jobs.kinds import JobKind
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import ModelGateway
from memhouse_projection.ask.service import AskService
from memhouse_projection.context.get_context import get_context
from memhouse_projection.conversations.service import ConversationService
from memhouse_projection.indexing.idle_refresh import IdleRefresher
from memhouse_projection.indexing.index_status import list_indexes
from memhouse_projection.indexing.pending_versions import PendingVersionIndexer
from memhouse_projection.indexing.rebuild import IndexMaintenance, request_rebuild
from memhouse_projection.indexing.refresh import RefreshRunner
from memhouse_projection.indexing.removal import unindex_erased, unindex_masked
from memhouse_projection.reader_preview import preview_reader
from memhouse_projection.search.nearest_statements import find_near_message, find_neighbours
from memhouse_projection.search.quantized_index import QuantizedIndex
from memhouse_projection.search.searcher import Searcher
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import parse_id
from memhouse_store.database import Store
from memhouse_store.replicas import ReplicaSet
from memhouse_workers.failure_protos import to_message
from memhouse_workers.service import Dependencies, Service


@dataclass(frozen=True)
class ProjectionService:
    """The gRPC handlers. projection.proto describes each RPC."""

    store: Store
    embedding: EmbeddingClient
    quantized_index: QuantizedIndex
    searcher: Searcher
    replicas: ReplicaSet
    pending_versions: PendingVersionIndexer

    async def Search(self, request: pb.SearchRequest, caller: Caller) -> pb.SearchResponse:
        return await self.replicas.read(
            self.store,
            caller.account_id,
            lambda db: self.searcher.search(db, request, caller),
            caller.primary_at,
        )

    async def GetContext(
        self, request: pb.GetContextRequest, caller: Caller
    ) -> pb.GetContextResponse:
        return await self.replicas.read(
            self.store,
            caller.account_id,
            lambda db: get_context(db, self.searcher, request, caller),
            caller.primary_at,
        )

    async def PreviewReader(
        self, request: pb.PreviewReaderRequest, caller: Caller
    ) -> pb.PreviewReaderResponse:
        return await preview_reader(self.store, self.searcher, request, caller)

    async def FindNeighbours(
        self, request: pb.FindNeighboursRequest, caller: Caller
    ) -> pb.FindNeighboursResponse:
        try:
            found = await find_neighbours(
                self.store, self.embedding, self.quantized_index, caller.run, request
            )
        except ModelFailure as failure:
            return pb.FindNeighboursResponse(setback=to_message(failure.as_job_failure()))
        return pb.FindNeighboursResponse(neighbours=found)

    async def FindNearMessage(
        self, request: pb.FindNearMessageRequest, caller: Caller
    ) -> pb.FindNearMessageResponse:
        try:
            found = await find_near_message(
                self.store, self.embedding, self.quantized_index, caller.run, request.limit
            )
        except ModelFailure:
            return pb.FindNearMessageResponse()
        return pb.FindNearMessageResponse(knowledge_ids=map(str, found))

    async def Rebuild(self, request: pb.RebuildRequest, caller: Caller) -> pb.RebuildResponse:
        return pb.RebuildResponse(run_id=str(await request_rebuild(self.store, caller)))

    async def ListIndexes(
        self, request: pb.ListIndexesRequest, caller: Caller
    ) -> pb.ListIndexesResponse:
        return await list_indexes(self.store, self.embedding, caller.account_id)

    async def IndexVersion(
        self, request: pb.IndexVersionRequest, caller: Caller
    ) -> pb.IndexVersionResponse:
        return await self.pending_versions.index(caller.run, is_small=request.is_small)

    async def PurgeIndexes(
        self, request: pb.PurgeIndexesRequest, caller: Caller
    ) -> pb.PurgeIndexesResponse:
        token = await unindex_erased(self.store, caller.run, request.page_token)
        return pb.PurgeIndexesResponse(next_page_token=token)

    async def Reindex(self, request: pb.ReindexRequest, caller: Caller) -> pb.ReindexResponse:
        await unindex_masked(self.store, caller, [parse_id(i, "item") for i in request.item_ids])
        return pb.ReindexResponse()


async def build(deps: Dependencies, gateway: ModelGateway, *, when_idle: bool) -> Service:
    """Wire up the service, once for each process."""
    store, embedding, quantized_index = deps.store, EmbeddingClient(gateway), QuantizedIndex()
    await embedding.warm_up()
    maintenance, load = IndexMaintenance(deps, embedding), deps.runner.load
    refresher = IdleRefresher(store, deps.broker, load) if when_idle else None
    searcher = Searcher(store, embedding, quantized_index, refresher)
    return Service(
        servicers=[
            ConversationService(store),
            ProjectionService(
                store,
                embedding,
                quantized_index,
                searcher,
                deps.replicas,
                PendingVersionIndexer(store, embedding),
            ),
            AskService(deps.channels, gateway, store.clock),
        ],
        handlers={
            JobKind.REFRESH: RefreshRunner(store, embedding, load, deps.runner.lease).run,
            JobKind.REEMBED: maintenance.reembed,
            JobKind.REBUILD: maintenance.rebuild,
        },
        loops=[
            *([refresher.run_forever] if refresher else []),
            partial(quantized_index.evict_forever, deps.broker),
            gateway.meter.flush_forever,
        ],
    )
