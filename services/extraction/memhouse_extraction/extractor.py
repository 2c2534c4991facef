"""Asks the Account's extractor, whichever provider it is, about some anchors."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from memhouse_extraction.admission import Admission
from memhouse_extraction.contract import Contract
from memhouse_extraction.generation import Generation
from memhouse_extraction.local_provider import LocalProvider
from memhouse_extraction.verdict import Verdict
from memhouse_extraction.window import Window
from memhouse_models.endpoints import Choice, Role
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.meter import Purpose
from memhouse_models.standing import Standing

Verdicts = dict[UUID, Verdict]


@dataclass(frozen=True)
class Extractor:
    gateway: ModelGateway
    local: LocalProvider
    contract: Contract
    output_tokens: int
    calls: asyncio.Semaphore  # a document asks about several sections at once, within the limit

    async def verdicts(
        self, windows: Sequence[Window], standing: Standing, purpose: Purpose
    ) -> Verdicts:
        purpose = replace(purpose, clearance=standing.clearance())
        try:
            async with self.calls:
                return await self._ask(windows, standing.choice, purpose)
        except ModelFailure as failure:
            return {window.anchor.id: Verdict(failure=failure.setback()) for window in windows}

    async def _ask(
        self, windows: Sequence[Window], choice: Choice | None, purpose: Purpose
    ) -> Verdicts:
        endpoint = self.gateway.config.resolve(Role.INGEST_EXTRACTOR, choice)
        if endpoint.provider == "local":
            metered = self.gateway.metered(endpoint, purpose)
            return {w.anchor.id: await self.local.verdict(w, metered) for w in windows}
        reserve = endpoint.reserve(self.output_tokens)
        admission = Admission(self.contract, endpoint.context_tokens, reserve)
        return await Generation(self.gateway, endpoint, admission, purpose).verdicts(windows)
