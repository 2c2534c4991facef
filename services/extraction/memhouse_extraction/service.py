"""Builds the extraction service: the job handlers of the `ingest` and `dream` lanes."""

from dataclasses import dataclass
from functools import partial

from memhouse_extraction.batching import MessageBatcher
from memhouse_extraction.changes.tracker import ChangeTracker
from memhouse_extraction.document_pipeline import DocumentPipeline
from memhouse_extraction.dream.dream_runs import DreamRunner
from memhouse_extraction.dream.skip_policy import DreamLimits
from memhouse_extraction.extractor import Extractor
from memhouse_extraction.llm.compact_contract import COMPACT
from memhouse_extraction.llm.contract import FULL
from memhouse_extraction.local_provider import LocalProvider
from memhouse_extraction.message_runs import MessageRunner
from memhouse_extraction.stored_verification.verification_runs import VerificationRunner
from memhouse_extraction.window_reader import ANCHORS_PER_READ, read_windows
from memhouse_jobs.kinds import JobKind
from memhouse_models.endpoints import ModelRole
from memhouse_models.gateway import ModelGateway
from memhouse_store.fair_slots import FairSlots
from memhouse_store.group_commit import GroupCommit
from memhouse_workers.service import Dependencies, Service


@dataclass(frozen=True, slots=True)
class ExtractionConfig:
    """The settings that the extraction service reads."""

    max_calls: int  # concurrent extraction calls in this process
    output_tokens: int
    batching: bool  # whether live messages are batched too, as a backfill's always are
    compact: bool  # whether to use the compact contract
    dream_limits: DreamLimits
    synthesis: bool  # whether dream-time draws deductions


async def build(deps: Dependencies, gateway: ModelGateway, config: ExtractionConfig) -> Service:
    local = LocalProvider()
    default_provider = gateway.config.defaults[ModelRole.INGEST_EXTRACTOR].provider
    if default_provider == "local":
        await local.extractor.warm_up()
    contract = COMPACT if config.compact else FULL
    call_slots = FairSlots(config.max_calls)
    extractor = Extractor(gateway, local, contract, config.output_tokens, call_slots)
    reads = GroupCommit(partial(read_windows, deps.store), lambda ids: len(ids) / ANCHORS_PER_READ)
    batcher = MessageBatcher(deps.runner, default_provider, batch_live=config.batching)
    messages = MessageRunner(deps, reads, extractor, ChangeTracker(deps, gateway, local), batcher)
    documents = DocumentPipeline(deps, extractor)
    dreams = DreamRunner(deps, gateway, config.dream_limits, config.synthesis, config.output_tokens)
    verifications = VerificationRunner(deps, gateway, config.dream_limits.budget_share)
    return Service(
        handlers={
            JobKind.EXTRACTION: messages.run,
            JobKind.DOCUMENT: documents.run,
            JobKind.DREAM: dreams.run,
            JobKind.VERIFY: verifications.run,
        },
        loops=[gateway.meter.flush_forever],
    )
