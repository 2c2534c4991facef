"""Asks an OpenAI-compatible model about some anchors, and has it repair what is invalid."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from memhouse_extraction.llm.chat import Chat
from memhouse_extraction.llm.prompt_builder import PromptBuilder
from memhouse_extraction.llm.reading import Reading
from memhouse_extraction.result import MAX_REPAIRS, Answer, ExtractionResult, Producer
from memhouse_extraction.window import Window
from memhouse_jobs.leases import FailedState
from memhouse_models.chat import Completion
from memhouse_models.endpoints import Endpoint
from memhouse_models.failures import BadRequest, ModelFailure, UnusableAnswer
from memhouse_models.json_answers import json_object
from memhouse_models.prompt import Prompt
from memhouse_workers.job_failures import GiveUp, LimitedRetry

MAX_INLINE_CHARS = 4000  # up to this, validating costs less than handing over to a thread

SHAPE_ADVICE = "Answer with one JSON object that has an entry for every anchor."
ADVICE_BY_ERROR_CLASS = {
    "malformed_answer": SHAPE_ADVICE,
    "empty_answer": SHAPE_ADVICE,
    "truncated": "The answer was cut off: keep spans short, and repeat nothing.",
}
# The same request would fail in the same way, so these are not retried. The values are run states.
FINAL_FAILURES: dict[str, FailedState] = {"refused": "terminal", "oversized": "repairable"}

Call = list[Reading]


class ExtractionAttempt:
    """The extractor's calls in one job attempt. Its proposals may have yet to be verified."""

    def __init__(self, chat: Chat, endpoint: Endpoint, prompts: PromptBuilder) -> None:
        self._chat = chat
        self._endpoint = endpoint
        self._prompts = prompts
        self._calls: deque[Call] = deque()
        self._first_prompt: Prompt | None = None  # if planning has built it
        self._results: dict[UUID, ExtractionResult] = defaultdict(ExtractionResult)

    async def extract(self, windows: Sequence[Window]) -> dict[UUID, ExtractionResult]:
        """If the provider fails, anchors that already have a final answer keep their results."""
        if sum(len(window.anchor.text) for window in windows) <= MAX_INLINE_CHARS:
            self._plan(windows)
        else:
            await asyncio.to_thread(self._plan, windows)
        while self._calls:
            # Once a passage has failed, the rest of its anchor is not worth a call.
            call = [each for each in self._calls.popleft() if not self._result(each).failure]
            try:
                if call:
                    await self._ask(call)
            except ModelFailure as failure:
                for unfinished in (call, *self._calls):
                    for reading in unfinished:
                        self._result(reading).abandon(failure.as_job_failure())
                break
        return {window.anchor.id: self._results[window.anchor.id] for window in windows}

    def _plan(self, windows: Sequence[Window]) -> None:
        whole = [Reading.of(window) for window in windows]
        if whole and (prompt := self._prompts.prompt_for_all(whole)):
            self._calls.append(whole)
            self._first_prompt = prompt
            return
        readings = []
        for reading in whole:
            if passages := self._prompts.passages(reading):
                readings += passages
            else:
                self._result(reading).abandon(GiveUp("oversized"))
        self._calls.extend(self._prompts.pack(readings))

    def _result(self, reading: Reading) -> ExtractionResult:
        return self._results[reading.window.anchor.id]

    async def _ask(self, call: Call) -> None:
        prompt, self._first_prompt = self._first_prompt or self._prompts.prompt(call), None
        version = self._prompts.contract.version
        try:
            completion = await self._chat(
                self._endpoint, prompt, version, repair=call[0].repairs > 0
            )
            texts = (completion.text, *(turn.text for each in call for turn in each.window.turns))
            if sum(map(len, texts)) <= MAX_INLINE_CHARS:
                self._validate_answer(completion, call)
            else:
                await asyncio.to_thread(self._validate_answer, completion, call)
        except (UnusableAnswer, BadRequest) as failure:
            error_class = failure.error_class
            if isinstance(failure, BadRequest) and error_class != "oversized":
                raise
            if smaller := self._smaller_calls(call, error_class):
                self._calls.extendleft(reversed(smaller))
                return
            for reading in call:
                self._record_failure(reading, error_class)
        self._repair_or_finish(call)

    def _repair_or_finish(self, call: Call) -> None:
        to_repair = [each for each in call if each.result.wants_repair(each.repairs)]
        for reading in call:
            if reading in to_repair:
                reading.repairs += 1
            else:
                self._result(reading).add_passage(reading.result)
        self._calls.extendleft(reversed(self._prompts.pack(to_repair)))

    def _smaller_calls(self, call: Call, error_class: str) -> list[Call]:
        """Calls to make in place of one that may have failed for its size, or for one message."""
        if error_class not in (*FINAL_FAILURES, "truncated"):
            return []
        if len(call) > 1:
            return [call[: len(call) // 2], call[len(call) // 2 :]]
        (reading,) = call
        if error_class in FINAL_FAILURES and reading.context_size:
            # The turn just before it may be the question that it answers, so that goes last.
            reading.limit_context(1 if reading.context_size > 1 else 0)
            return [call]
        if error_class in FINAL_FAILURES and reading.window.known:
            reading.limit_known(0)
            return [call]
        can_answer_longer = error_class == "truncated" and self._can_answer_longer(reading)
        if error_class == "refused" or can_answer_longer or reading.result.producer:
            return []
        return self._prompts.pack(reading.halves())

    def _can_answer_longer(self, reading: Reading) -> bool:
        doubled = replace(reading, output_factor=reading.output_factor * 2)
        return reading.repairs < MAX_REPAIRS and self._prompts.fits_alone(doubled)

    def _record_failure(self, reading: Reading, error_class: str) -> None:
        if error_class == "truncated" and self._can_answer_longer(reading):
            reading.output_factor *= 2
        state = FINAL_FAILURES.get(error_class)
        failure = GiveUp(error_class, state) if state else LimitedRetry(error_class, "terminal")
        reading.result.fail(failure, ADVICE_BY_ERROR_CLASS.get(error_class))

    def _validate_answer(self, completion: Completion, call: Call) -> None:
        contract, endpoint = self._prompts.contract, self._endpoint
        answered = answers_by_anchor(completion.text)
        for reading in call:
            window, result = reading.window, reading.result
            if window.anchor.alias in answered:
                result.add_answer(answered[window.anchor.alias], window, contract, reading.passage)
                result.producer = Producer(
                    endpoint.provider, endpoint.model, completion.model_version, contract.version
                )
            else:
                self._record_failure(reading, "malformed_answer")


def answers_by_anchor(text: str) -> dict[str, Answer]:
    entries = json_object(text, "anchors")["anchors"]
    found: dict[str, Answer] = defaultdict(lambda: Answer([], []))
    for entry in entries if isinstance(entries, list) else ():
        match entry:
            case {"anchor_id": str(alias), "candidates": list(candidates)}:
                found[alias].candidates.extend(candidates)
                if isinstance(forget := entry.get("forget"), list):
                    found[alias].forget.extend(forget)
    return found
