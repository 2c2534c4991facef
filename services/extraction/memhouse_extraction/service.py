"""The extraction service's work on the `ingest` and `dream` lanes."""

import asyncio
from dataclasses import dataclass
from functools import partial

from memhouse_extraction.batching import Batching
from memhouse_extraction.document_runs import DocumentRuns
from memhouse_extraction.dream.dream_runs import Dreaming
from memhouse_extraction.dream.skip_policy import DreamLimits
from memhouse_extraction.extractor import Extractor
from memhouse_extraction.llm.compact_contract import COMPACT
from memhouse_extraction.llm.contract import FULL
from memhouse_extraction.local_provider import LocalProvider
from memhouse_extraction.message_runs import MessageRuns
from memhouse_extraction.window_reader import GROUP_ANCHORS, read_windows
from memhouse_jobs.kinds import JobKind
from memhouse_models.endpoints import ModelRole
from memhouse_models.gateway import ModelGateway
from memhouse_store.group_commit import GroupCommit
from memhouse_workers.service import Dependencies, Service


@dataclass(frozen=True, slots=True)
class ExtractionConfig:
    most_calls: int
    output_tokens: int
    batching: bool
    compact: bool
    dream_bounds: DreamLimits
    synthesis: bool


async def build(deps: Dependencies, gateway: ModelGateway, config: ExtractionConfig) -> Service:
    local = LocalProvider()
    if gateway.config.defaults[ModelRole.INGEST_EXTRACTOR].provider == "local":
        await local.extractor.warm_up()
    contract, calls = COMPACT if config.compact else FULL, asyncio.Semaphore(config.most_calls)
    extractor = Extractor(gateway, local, contract, config.output_tokens, calls)
    reads = GroupCommit(partial(read_windows, deps.store), lambda ids: len(ids) / GROUP_ANCHORS)
    batching = Batching(deps.runner) if config.batching else None
    messages = MessageRuns(deps, reads, extractor, batching)
    documents = DocumentRuns(deps, extractor)
    dreams = Dreaming(deps, gateway, config.dream_bounds, config.synthesis, config.output_tokens)
    return Service(
        handlers={
            JobKind.EXTRACTION: messages.run,
            JobKind.DOCUMENT: documents.run,
            JobKind.DREAM: dreams.run,
        }
    )
