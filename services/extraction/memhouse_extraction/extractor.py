"""Asks the Account's extractor, whichever provider it is, about some anchors."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from memhouse_extraction.llm.contract import Contract
from memhouse_extraction.llm.generation import Generation
from memhouse_extraction.llm.prompt_builder import Admission
from memhouse_extraction.local_provider import LocalProvider
from memhouse_extraction.result import ExtractionResult
from memhouse_extraction.window import Window
from memhouse_models.availability import ModelAvailability
from memhouse_models.endpoints import ModelChoice, ModelRole
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.usage_meter import CallOrigin

Verdicts = dict[UUID, ExtractionResult]


@dataclass(frozen=True)
class Extractor:
    gateway: ModelGateway
    local: LocalProvider
    contract: Contract
    output_tokens: int
    calls: asyncio.Semaphore  # a document asks about several sections at once, within the limit

    async def verdicts(
        self, windows: Sequence[Window], standing: ModelAvailability, purpose: CallOrigin
    ) -> Verdicts:
        purpose = replace(purpose, clearance=standing.permit())
        try:
            async with self.calls:
                return await self._ask(windows, standing.choice, purpose)
        except ModelFailure as failure:
            return {
                window.anchor.id: ExtractionResult(failure=failure.as_job_failure())
                for window in windows
            }

    async def _ask(
        self, windows: Sequence[Window], choice: ModelChoice | None, purpose: CallOrigin
    ) -> Verdicts:
        endpoint = self.gateway.config.resolve(ModelRole.INGEST_EXTRACTOR, choice)
        if endpoint.provider == "local":
            metered = self.gateway.metered(endpoint, purpose)
            return {w.anchor.id: await self.local.verdict(w, metered) for w in windows}
        reserve = endpoint.reserve(self.output_tokens)
        admission = Admission(self.contract, endpoint.context_tokens, reserve)
        return await Generation(self.gateway, endpoint, admission, purpose).verdicts(windows)
