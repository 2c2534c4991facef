"""Extracts proposals from windows with the Account's provider, local or remote."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from memhouse_extraction.llm.contract import Contract
from memhouse_extraction.llm.extraction_attempt import ExtractionAttempt
from memhouse_extraction.llm.prompt_builder import PromptBuilder
from memhouse_extraction.local_provider import LocalProvider
from memhouse_extraction.result import ExtractionResult
from memhouse_extraction.window import Window
from memhouse_models.availability import ModelAvailability
from memhouse_models.endpoints import ModelChoice, ModelRole
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.usage_meter import CallOrigin

ResultsByAnchor = dict[UUID, ExtractionResult]


@dataclass(frozen=True)
class Extractor:
    """The extraction step that message runs and document runs share."""

    gateway: ModelGateway
    local: LocalProvider
    contract: Contract
    output_tokens: int
    # Limits the process's model calls. Job slots would not: one document makes several at once.
    call_slots: asyncio.Semaphore

    async def extract(
        self, windows: Sequence[Window], availability: ModelAvailability, origin: CallOrigin
    ) -> ResultsByAnchor:
        """Return a result for every window. A model's failure is in the results, not raised."""
        origin = replace(origin, clearance=availability.permit())
        try:
            async with self.call_slots:
                return await self._ask(windows, availability.choice, origin)
        except ModelFailure as failure:
            return {
                window.anchor.id: ExtractionResult(failure=failure.as_job_failure())
                for window in windows
            }

    async def _ask(
        self, windows: Sequence[Window], choice: ModelChoice | None, origin: CallOrigin
    ) -> ResultsByAnchor:
        endpoint = self.gateway.config.resolve(ModelRole.INGEST_EXTRACTOR, choice)
        if endpoint.provider == "local":
            metered = self.gateway.metered(endpoint, origin)
            return {w.anchor.id: await self.local.extract(w, metered) for w in windows}
        output_tokens = endpoint.reserve(self.output_tokens)
        prompts = PromptBuilder(self.contract, endpoint.context_tokens, output_tokens)
        return await ExtractionAttempt(self.gateway, endpoint, prompts, origin).extract(windows)
