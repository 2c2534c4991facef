"""Extraction and verification as the service runs them, but with no database and no gates."""

from collections import Counter
from contextlib import nullcontext

from memhouse_extraction.llm.change_finder import ChangeFinder
from memhouse_extraction.llm.contract import FULL
from memhouse_extraction.llm.extraction_attempt import ExtractionAttempt
from memhouse_extraction.llm.prompt_builder import PromptBuilder
from memhouse_extraction.llm.verifier import Verifier
from memhouse_extraction.local_provider import LocalProvider
from memhouse_extraction.result import ExtractionResult
from memhouse_extraction.small_talk import is_small_talk
from memhouse_extraction.validation import validate
from memhouse_models.call_usage import CallUsage
from memhouse_models.endpoints import ModelRole
from memhouse_models.failures import ModelFailure


def _unmetered():
    return nullcontext(CallUsage(""))


class Pipeline:
    """Calls the configured models, and counts calls and prompt bytes by role."""

    def __init__(self, config, client, output_tokens):
        self.extractor = config.defaults[ModelRole.INGEST_EXTRACTOR]
        self.verifier = config.defaults[ModelRole.VERIFIER]
        self.calls, self.bytes = Counter(), Counter()
        self._client = client
        self._local = LocalProvider()
        reserve = self.extractor.reserve(output_tokens)
        self._prompts = PromptBuilder(FULL, self.extractor.context_tokens, reserve)

    async def _chat(self, endpoint, prompt, version, *, repair):
        self.calls["repair" if repair else endpoint.role] += 1
        self.bytes["repair" if repair else endpoint.role] += len(prompt.text.encode())
        return await self._client.complete(endpoint, prompt, _unmetered)

    async def extract(self, window):
        if is_small_talk(window):
            return ExtractionResult()
        if self.extractor.provider == "local":
            return await self._local.extract(window, _unmetered)
        attempt = ExtractionAttempt(self._chat, self.extractor, self._prompts)
        return await self._verified((await attempt.extract([window]))[window.anchor.id])

    @property
    def get_finder(self):
        """What `compare` asks a model with, or None if there is no model."""

        async def get():
            return ChangeFinder(self.extractor, Verifier(self._chat, self.verifier))

        return None if self.extractor.provider == "local" else get

    async def change_scorer(self):
        return await self._local.change_scorer() if self.extractor.provider == "local" else None

    def validate(self, candidate, window):
        return validate(candidate, window, cautious=self.verifier.provider != "local")

    async def judge(self, candidate, window):
        """What becomes of a candidate that an extractor wrote."""
        result = ExtractionResult()
        result.add(candidate, self.validate(candidate, window), window)
        return await self._verified(result)

    async def _verified(self, result):
        try:
            await Verifier(self._chat, self.verifier).settle([result])
        except ModelFailure as failure:
            result.abandon(failure.as_job_failure())
        return result
