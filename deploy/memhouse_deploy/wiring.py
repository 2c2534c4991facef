"""Builds a service from the settings. Only a service that is asked for is imported."""

from collections.abc import Collection
from datetime import timedelta

from memhouse_deploy.model_config import health_probes
from memhouse_deploy.settings import Settings
from memhouse_jobs.kinds import Lane
from memhouse_models.gateway import ModelGateway
from memhouse_workers.service import Dependencies, Service

# The services that each service calls over gRPC.
CALLS = {
    "gateway": ("ingest", "governance", "document", "projection", "portability", "admin"),
    "extraction": ("governance", "projection"),
    "document": ("ingest", "governance"),
    "portability": ("document",),
    "admin": ("ingest", "governance"),
}
# What a service calls besides, in a process that works this lane.
LANE_CALLS = {Lane.GOVERNANCE: ("document", "projection", "admin"), Lane.PROJECTION: ("document",)}
SERVICE_BY_LANE = {
    Lane.PARSE: "document",
    Lane.INGEST: "extraction",
    Lane.DREAM: "extraction",
    Lane.LIFECYCLE: "governance",
    Lane.GOVERNANCE: "governance",
    Lane.CONNECTOR: "document",
    Lane.PROJECTION: "projection",
    Lane.PORTABILITY: "portability",
    Lane.RECONCILER: "admin",
    Lane.WEBHOOK: "admin",
}


def lanes_worked(service: str, chosen: Collection[Lane]) -> list[Lane]:
    """The lanes that a service works. Every document service parses, whichever lanes are chosen."""
    return [lane for lane in {*chosen, Lane.PARSE} if SERVICE_BY_LANE[lane] == service]


async def build(deps: Dependencies, models: ModelGateway, settings: Settings) -> Service:
    match deps.store.service:
        case "ingest":
            from memhouse_ingest import service as ingest

            return ingest.build(deps)
        case "extraction":
            from memhouse_extraction import service as extraction
            from memhouse_extraction.dream.skip_policy import DreamLimits

            config = extraction.ExtractionConfig(
                max_calls=settings.ingest_queue_limit,
                output_tokens=settings.model_output_tokens,
                batching=settings.experimental_extraction_batching,
                compact=settings.experimental_compact_extraction,
                dream_limits=DreamLimits(
                    min_changes=settings.dream_min_changes,
                    idle=timedelta(seconds=settings.dream_idle_seconds),
                    interval=timedelta(seconds=settings.dream_interval_seconds),
                    max_delta=settings.dream_max_delta,
                    max_working_set=settings.dream_max_working_set,
                    max_seconds=settings.dream_max_seconds,
                    budget_share=settings.dream_budget_share,
                ),
                synthesis=settings.dream_synthesis,
            )
            return await extraction.build(deps, models, config)
        case "governance":
            from memhouse_governance import service as governance

            idle = timedelta(seconds=settings.dream_idle_seconds)
            dream_after = idle if settings.experimental_dream_idle_scheduler else None
            return governance.build(deps, settings.questions_per_day, dream_after)
        case "document":
            from memhouse_deploy.blob_store import blob_store
            from memhouse_document import service as document
            from memhouse_document.parsing.pool import ParseLimits

            limits = ParseLimits(
                settings.parse_seconds,
                settings.parse_memory_mib * 2**20,
                settings.ocr_seconds,
                tuple(map(str.strip, settings.ocr_languages.split(","))),
            )
            return document.build(deps, blob_store(settings), limits, settings.allowlist)
        case "projection":
            from memhouse_projection import service as projection

            return await projection.build(deps, models, when_idle=settings.refresh_when_idle)
        case "portability":
            from memhouse_portability import service as portability

            return portability.build(deps, int(settings.import_max_gib * 2**30))
        case "admin":
            from memhouse_admin import service as admin

            token_lifetime = timedelta(seconds=settings.token_seconds)
            return admin.build(
                deps,
                models,
                health_probes(settings),
                token_lifetime,
                settings.allowlist,
                gauges=bool(settings.metrics_listen),
            )
    raise ValueError(deps.store.service)
