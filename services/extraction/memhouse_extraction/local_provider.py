"""The `local` provider: extraction by rules in this process, with no language model.

Its calls are metered like a remote model's. Only its verbatim candidates are kept.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from uuid import UUID

from memhouse_extraction.candidate import Candidate, Proposal
from memhouse_extraction.changes.scorer.model import ChangeModel
from memhouse_extraction.result import ExtractionResult, Producer
from memhouse_extraction.validation import Refusal, validate
from memhouse_extraction.window import Window
from memhouse_models import local_embedder
from memhouse_models.downloads import spacy_model
from memhouse_models.gateway import Metered
from memhouse_models.lazy_model import LazyModel
from memhouse_store.fair_slots import FairSlots

if TYPE_CHECKING:
    from memhouse_extraction.local import LocalExtractor

NO_PROMPT = "none"
SLICE_SECONDS = 0.05
QUEUED_SLICES = 2  # enough to keep the thread busy, and all that another Account waits for

Result = TypeVar("Result")


async def _download() -> tuple[Path, Path]:
    """The classifiers need the local embedder, whichever one search uses."""
    return await spacy_model(), await local_embedder.download()


def _load(folders: tuple[Path, Path]) -> "LocalExtractor":
    from memhouse_extraction.local import LocalExtractor
    from memhouse_extraction.local.sensitivity_classifier import SensitivityClassifier

    parser, embedder = folders[0], local_embedder.load(folders[1])
    return LocalExtractor(parser, SensitivityClassifier(embedder), embedder)


async def load_extractor() -> "LocalExtractor":
    """Download and load the local extractor, for use outside the service."""
    return await LazyModel(_download, _load).warm_up()


def validate_keyless(candidate: Candidate, window: Window) -> Proposal | Refusal:
    """With no verifier to ask, what is not verbatim is refused."""
    checked = validate(candidate, window, cautious=False)
    return Refusal.UNSUPPORTED if isinstance(checked, Proposal) and not checked.support else checked


def _run_slice(steps: Iterator[Candidate | None], window: Window, result: ExtractionResult) -> bool:
    """Work for SLICE_SECONDS, and return whether there is more to do.

    A thread cannot be cancelled, so a cancelled job can only stop between slices.
    """
    deadline = time.monotonic() + SLICE_SECONDS
    for candidate in steps:
        if candidate:
            result.add(candidate, validate_keyless(candidate, window), window)
        if time.monotonic() >= deadline:
            return True
    return False


class LocalProvider:
    """Runs the local extractor on a thread of its own, and loads it on first use."""

    def __init__(self) -> None:
        self.extractor = LazyModel(_download, _load)
        self._thread = ThreadPoolExecutor(1, "local-extractor")  # the extractor is not thread-safe
        self._turns = FairSlots(QUEUED_SLICES)

    async def extract(
        self, window: Window, metered: Metered, account_id: UUID | None = None
    ) -> ExtractionResult:
        extractor = await self.extractor.get()
        async with metered() as usage:
            usage.model = extractor.name
            result = ExtractionResult(
                Producer("local", extractor.name, extractor.version, NO_PROMPT)
            )
            run_slice = partial(_run_slice, extractor.steps(window), window, result)
            while await self._in_turn(account_id, run_slice):
                pass
            result.leads = await self._in_turn(account_id, partial(extractor.leads, window))
            return result

    async def _in_turn(self, account_id: UUID | None, work: Callable[[], Result]) -> Result:
        async with self._turns.taken_by(account_id):
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def change_scorer(self) -> ChangeModel:
        return (await self.extractor.get()).change_scorer
