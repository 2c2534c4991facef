"""Extracts proposals from windows with the Account's provider, and has them verified."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from uuid import UUID

from memhouse.errors import Unavailable
from memhouse_extraction.changes.early_verdicts import Foreseen, foreseen_replacements, judge_early
from memhouse_extraction.llm.chat import account_chat
from memhouse_extraction.llm.contract import Contract
from memhouse_extraction.llm.extraction_attempt import ExtractionAttempt
from memhouse_extraction.llm.prompt_builder import PromptBuilder
from memhouse_extraction.llm.verifier import Verifier
from memhouse_extraction.local_provider import LocalProvider
from memhouse_extraction.result import ExtractionResult
from memhouse_extraction.window import Window
from memhouse_models.availability import ModelAvailability
from memhouse_models.endpoints import Endpoint, ModelChoice, ModelRole
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.health_checks import GARBLED_ERROR_CLASSES, rule_out_garbling
from memhouse_models.usage_meter import CallOrigin
from memhouse_store.concurrently import finish_all
from memhouse_store.fair_slots import FairSlots

ResultsByAnchor = dict[UUID, ExtractionResult]


@dataclass(frozen=True)
class Extractor:
    """The extraction step that message runs and document runs share."""

    gateway: ModelGateway
    local: LocalProvider
    contract: Contract
    output_tokens: int
    # Limits the process's model calls. Job slots would not: one document makes several at once.
    call_slots: FairSlots

    @asynccontextmanager
    async def extracted(
        self, windows: Sequence[Window], availability: ModelAvailability, origin: CallOrigin
    ) -> AsyncIterator[ResultsByAnchor]:
        """Yield a result for every window. A model's failure is in the results, not raised.

        The calls' usage is written while the block runs, and the block's end waits for that.
        """
        origin = replace(origin, clearance=availability.permit(), defers_usage=True)
        written = None
        try:
            async with self.call_slots.taken_by(origin.account_id):
                results = await self._extract(windows, availability, origin)
            written = self.gateway.meter.flush(origin.account_id)
            yield results
        finally:
            with suppress(Unavailable):  # the meter keeps the calls for its next flush
                await (written or self.gateway.meter.flush(origin.account_id))

    async def _extract(
        self, windows: Sequence[Window], availability: ModelAvailability, origin: CallOrigin
    ) -> ResultsByAnchor:
        try:
            results = await self._ask(windows, availability.choice, origin)
        except ModelFailure as failure:
            return {
                window.anchor.id: ExtractionResult(failure=failure.as_job_failure())
                for window in windows
            }
        if unverified := [result for result in results.values() if result.unverified]:
            foreseen = [p for w in windows for p in foreseen_replacements(w, results[w.anchor.id])]
            await self._verify(unverified, foreseen, availability, origin)
        return results

    async def _ask(
        self, windows: Sequence[Window], choice: ModelChoice | None, origin: CallOrigin
    ) -> ResultsByAnchor:
        endpoint = self.gateway.config.resolve(ModelRole.INGEST_EXTRACTOR, choice)
        if endpoint.provider == "local":
            metered = self.gateway.metered(endpoint, origin)
            return {
                w.anchor.id: await self.local.extract(w, metered, origin.account_id)
                for w in windows
            }
        output_tokens = endpoint.reserve(self.output_tokens)
        prompts = PromptBuilder(self.contract, endpoint.context_tokens, output_tokens)
        attempt = ExtractionAttempt(account_chat(self.gateway, origin), endpoint, prompts)
        results = await attempt.extract(windows)
        await self._excuse_garbling(list(results.values()), endpoint, origin)
        return results

    async def _verify(
        self,
        results: Sequence[ExtractionResult],
        foreseen: Sequence[Foreseen],
        availability: ModelAvailability,
        origin: CallOrigin,
    ) -> None:
        """If the verifier fails, so do these results: nothing is stored unverified, or dropped."""
        endpoint = None
        try:
            endpoint = self.gateway.config.endpoint(ModelRole.VERIFIER, availability.choices)
            verifier = Verifier(account_chat(self.gateway, origin), endpoint)
            if foreseen and verifier.has_model:
                # Both end before a failure is raised, so that each paid call is metered.
                await finish_all(verifier.settle(results), judge_early(verifier, foreseen))
            else:
                await verifier.settle(results)
        except ModelFailure as failure:
            for result in results:
                result.abandon(failure.as_job_failure())
            if endpoint:
                await self._excuse_garbling(results, endpoint, origin)

    async def _excuse_garbling(
        self, results: Sequence[ExtractionResult], endpoint: Endpoint, origin: CallOrigin
    ) -> None:
        """Garbled answers do not count against a message if the provider garbles everything."""
        failed = [
            r for r in results if r.failure and r.failure.error_class in GARBLED_ERROR_CLASSES
        ]
        try:
            if failed and (first := failed[0].failure):
                await rule_out_garbling(self.gateway, endpoint, origin, first.error_class)
        except ModelFailure as outage:
            for result in failed:
                result.abandon(outage.as_job_failure())
