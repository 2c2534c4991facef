"""Asks an OpenAI-compatible model about some anchors, and has it repair what is invalid."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from memhouse_extraction.llm.prompt_builder import Admission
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
QUICK_CHARS = 4000  # so few are judged in less time than a thread would cost

SHAPE_ADVICE = "Answer with one JSON object that has an entry for every anchor."
ADVICE = {
    "malformed_answer": SHAPE_ADVICE,
    "empty_answer": SHAPE_ADVICE,
    "truncated": "The answer was cut off: keep spans short, and repeat nothing.",
}


class Generation:
    """One attempt's calls. A failure of the provider itself ends it for the unsettled anchors."""

    def __init__(
        self, gateway: ModelGateway, endpoint: Endpoint, admission: Admission, purpose: CallOrigin
    ) -> None:
        self._gateway = gateway
        self._endpoint = endpoint
        self._admission = admission
        self._purpose = replace(purpose, prompt_version=admission.contract.version)
        self._verdicts: dict[UUID, ExtractionResult] = defaultdict(
            lambda: ExtractionResult(failure=GiveUp("oversized"))
        )
        self._cut_off = False

    async def verdicts(self, windows: Sequence[Window]) -> dict[UUID, ExtractionResult]:
        try:
            await self._ask_and_repair(windows)
        except ModelFailure as failure:
            for window in windows:
                if self._of(window).problems or not self._of(window).producer:
                    self._verdicts[window.anchor.id] = ExtractionResult(
                        failure=failure.as_job_failure()
                    )
        return {window.anchor.id: self._of(window) for window in windows}

    async def _ask_and_repair(self, open_windows: Sequence[Window]) -> None:
        for repairs in range(MAX_REPAIRS + 1):
            self._purpose = replace(self._purpose, repair=repairs > 0)
            problems = {w.anchor.alias: self._of(w).problems for w in open_windows if repairs}
            for call in self._admission.calls(open_windows, problems):
                await self._ask(call, problems)
            open_windows = [window for window in open_windows if self._of(window).problems]
            if self._cut_off:
                self._raise_cap(open_windows)
        setbacks = [self._of(window).setback for window in open_windows]
        for error_class in {setback.error_class for setback in setbacks if setback}:
            await rule_out_garbling(self._gateway, self._endpoint, self._purpose, error_class)

    def _of(self, window: Window) -> ExtractionResult:
        return self._verdicts[window.anchor.id]

    def _raise_cap(self, windows: Sequence[Window]) -> None:
        roomier = replace(self._admission, output_tokens=self._admission.output_tokens * 2)
        if all(roomier.narrowed(w, {w.anchor.alias: self._of(w).problems}) for w in windows):
            self._admission = roomier
        self._cut_off = False

    async def _ask(self, windows: list[Window], problems: dict[str, list[dict[str, str]]]) -> None:
        prompt = self._admission.prompt(windows, problems)
        try:
            completion = await self._gateway.chat(self._endpoint, prompt, self._purpose)
            texts = (completion.text, *(turn.text for window in windows for turn in window.turns))
            if sum(map(len, texts)) <= QUICK_CHARS:
                self._judge(completion, windows)
            else:
                await asyncio.to_thread(self._judge, completion, windows)
        except UnusableAnswer as failure:
            self._cut_off |= failure.error_class == "truncated"
            for window in windows:
                self._of(window).fail(failure.error_class, ADVICE.get(failure.error_class))
        except BadRequest as refusal:
            if refusal.error_class != "oversized":
                raise
            await self._ask_for_less(windows, problems)

    async def _ask_for_less(
        self, windows: list[Window], problems: dict[str, list[dict[str, str]]]
    ) -> None:
        """The endpoint's context is smaller than the settings say."""
        if len(windows) == 1 and len(windows[0].turns) > 1:
            return await self._ask([replace(windows[0], turns=windows[0].turns[-1:])], problems)
        for verdict in map(self._of, windows):
            verdict.problems = []
            # After a strike, an anchor is tried alone.
            verdict.failure = (
                LimitedRetry("oversized", "repairable") if windows[1:] else GiveUp("oversized")
            )
        return None

    def _judge(self, completion: Completion, windows: Sequence[Window]) -> None:
        contract, endpoint = self._admission.contract, self._endpoint
        answered = _candidates_by_anchor(completion.text)
        for window in windows:
            verdict = self._of(window)
            if window.anchor.alias in answered:
                verdict.judge(answered[window.anchor.alias], window, contract)
                verdict.producer = Producer(
                    endpoint.provider, endpoint.model, completion.model_version, contract.version
                )
            else:
                verdict.fail("malformed_answer", SHAPE_ADVICE)


def _candidates_by_anchor(answer: str) -> dict[str, list[object]]:
    envelopes = json_object(answer, "anchors")["anchors"]
    found: dict[str, list[object]] = defaultdict(list)
    for envelope in envelopes if isinstance(envelopes, list) else ():
        match envelope:
            case {"anchor_id": str(alias), "candidates": list(candidates)}:
                found[alias] += candidates
    return found
