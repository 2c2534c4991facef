"""Asks an OpenAI-compatible model about some anchors, and has it repair what is invalid."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from memhouse_extraction.llm.prompt_builder import PromptBuilder
from memhouse_extraction.result import ExtractionResult, Producer
from memhouse_extraction.window import Window
from memhouse_models.chat import Completion
from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import BadRequest, ModelFailure, UnusableAnswer
from memhouse_models.gateway import ModelGateway
from memhouse_models.health_checks import rule_out_garbling
from memhouse_models.json_answers import json_object
from memhouse_models.usage_meter import CallOrigin
from memhouse_workers.job_failures import GiveUp, LimitedRetry

MAX_REPAIRS = 2
MAX_INLINE_CHARS = 4000  # up to this, validating costs less than handing over to a thread

SHAPE_ADVICE = "Answer with one JSON object that has an entry for every anchor."
ADVICE_BY_ERROR_CLASS = {
    "malformed_answer": SHAPE_ADVICE,
    "empty_answer": SHAPE_ADVICE,
    "truncated": "The answer was cut off: keep spans short, and repeat nothing.",
}


class ExtractionAttempt:
    """The model calls of one job attempt: a first answer, and up to MAX_REPAIRS repairs."""

    def __init__(
        self, gateway: ModelGateway, endpoint: Endpoint, prompts: PromptBuilder, origin: CallOrigin
    ) -> None:
        self._gateway = gateway
        self._endpoint = endpoint
        self._prompts = prompts
        self._origin = replace(origin, prompt_version=prompts.contract.version)
        self._results: dict[UUID, ExtractionResult] = defaultdict(
            lambda: ExtractionResult(failure=GiveUp("oversized"))
        )
        self._was_truncated = False

    async def extract(self, windows: Sequence[Window]) -> dict[UUID, ExtractionResult]:
        """If the provider fails, anchors that already have a final answer keep their results."""
        try:
            await self._ask_and_repair(windows)
        except ModelFailure as failure:
            for window in windows:
                if self._result(window).problems or not self._result(window).producer:
                    self._results[window.anchor.id] = ExtractionResult(
                        failure=failure.as_job_failure()
                    )
        return {window.anchor.id: self._result(window) for window in windows}

    async def _ask_and_repair(self, pending: Sequence[Window]) -> None:
        for repairs in range(MAX_REPAIRS + 1):
            self._origin = replace(self._origin, repair=repairs > 0)
            problems = {w.anchor.alias: self._result(w).problems for w in pending if repairs}
            for call in self._prompts.split_into_calls(pending, problems):
                await self._ask(call, problems)
            pending = [window for window in pending if self._result(window).problems]
            if self._was_truncated:
                self._double_output_tokens(pending)
        failures = [self._result(window).job_failure for window in pending]
        for error_class in {failure.error_class for failure in failures if failure}:
            await rule_out_garbling(self._gateway, self._endpoint, self._origin, error_class)

    def _result(self, window: Window) -> ExtractionResult:
        return self._results[window.anchor.id]

    def _double_output_tokens(self, windows: Sequence[Window]) -> None:
        """Allow a longer answer after a truncated one, if every window still fits."""
        larger = replace(self._prompts, output_tokens=self._prompts.output_tokens * 2)
        if all(larger.trim_to_fit(w, {w.anchor.alias: self._result(w).problems}) for w in windows):
            self._prompts = larger
        self._was_truncated = False

    async def _ask(self, windows: list[Window], problems: dict[str, list[dict[str, str]]]) -> None:
        prompt = self._prompts.prompt(windows, problems)
        try:
            completion = await self._gateway.chat(self._endpoint, prompt, self._origin)
            texts = (completion.text, *(turn.text for window in windows for turn in window.turns))
            if sum(map(len, texts)) <= MAX_INLINE_CHARS:
                self._validate_answer(completion, windows)
            else:
                await asyncio.to_thread(self._validate_answer, completion, windows)
        except UnusableAnswer as failure:
            self._was_truncated |= failure.error_class == "truncated"
            for window in windows:
                self._result(window).fail(
                    failure.error_class, ADVICE_BY_ERROR_CLASS.get(failure.error_class)
                )
        except BadRequest as refusal:
            if refusal.error_class != "oversized":
                raise
            await self._handle_oversized(windows, problems)

    async def _handle_oversized(
        self, windows: list[Window], problems: dict[str, list[dict[str, str]]]
    ) -> None:
        """The endpoint refused the prompt's size: its context is smaller than the settings say."""
        if len(windows) == 1 and len(windows[0].turns) > 1:
            return await self._ask([replace(windows[0], turns=windows[0].turns[-1:])], problems)
        for result in map(self._result, windows):
            result.problems = []
            # A run that has failed once is not batched, so each anchor is retried alone.
            result.failure = (
                LimitedRetry("oversized", "repairable") if windows[1:] else GiveUp("oversized")
            )
        return None

    def _validate_answer(self, completion: Completion, windows: Sequence[Window]) -> None:
        contract, endpoint = self._prompts.contract, self._endpoint
        answered = _candidates_by_anchor(completion.text)
        for window in windows:
            result = self._result(window)
            if window.anchor.alias in answered:
                result.add_answer(answered[window.anchor.alias], window, contract)
                result.producer = Producer(
                    endpoint.provider, endpoint.model, completion.model_version, contract.version
                )
            else:
                result.fail("malformed_answer", SHAPE_ADVICE)


def _candidates_by_anchor(answer: str) -> dict[str, list[object]]:
    entries = json_object(answer, "anchors")["anchors"]
    found: dict[str, list[object]] = defaultdict(list)
    for entry in entries if isinstance(entries, list) else ():
        match entry:
            case {"anchor_id": str(alias), "candidates": list(candidates)}:
                found[alias] += candidates
    return found
