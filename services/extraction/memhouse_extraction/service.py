"""The extraction service's work on the `ingest` and `dream` lanes."""

import asyncio
from dataclasses import dataclass
from functools import partial

from memhouse_extraction.batching import Batching
from memhouse_extraction.compact import COMPACT
from memhouse_extraction.contract import FULL
from memhouse_extraction.document_runs import DocumentRuns
from memhouse_extraction.dream.dreaming import Dreaming
from memhouse_extraction.dream.gate import Bounds
from memhouse_extraction.extractor import Extractor
from memhouse_extraction.local_provider import LocalProvider
from memhouse_extraction.message_runs import MessageRuns
from memhouse_extraction.window_reads import GROUP_ANCHORS, read_windows
from memhouse_lanes.service import Service, Wiring
from memhouse_models.endpoints import Role
from memhouse_models.gateway import ModelGateway
from memhouse_store.group_commit import GroupCommit
from memhouse_store.runs import Kind


@dataclass(frozen=True, slots=True)
class ExtractionConfig:
    most_calls: int
    output_tokens: int
    batching: bool
    compact: bool
    dream_bounds: Bounds
    synthesis: bool


async def build(wiring: Wiring, gateway: ModelGateway, config: ExtractionConfig) -> Service:
    local = LocalProvider()
    if gateway.config.defaults[Role.INGEST_EXTRACTOR].provider == "local":
        await local.extractor.warm_up()
    contract, calls = COMPACT if config.compact else FULL, asyncio.Semaphore(config.most_calls)
    extractor = Extractor(gateway, local, contract, config.output_tokens, calls)
    reads = GroupCommit(partial(read_windows, wiring.store), lambda ids: len(ids) / GROUP_ANCHORS)
    batching = Batching(wiring.attempts) if config.batching else None
    messages = MessageRuns(wiring, reads, extractor, batching)
    documents = DocumentRuns(wiring, extractor)
    dreams = Dreaming(wiring, gateway, config.dream_bounds, config.synthesis, config.output_tokens)
    return Service(
        handlers={
            Kind.EXTRACTION: messages.run,
            Kind.DOCUMENT: documents.run,
            Kind.DREAM: dreams.run,
        }
    )
