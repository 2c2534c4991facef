"""A local model that is downloaded and loaded on first use."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from memhouse_models.downloads import DownloadError
from memhouse_models.failures import TransientFailure

Files = TypeVar("Files")
Model = TypeVar("Model")


class LazyModel(Generic[Files, Model]):
    """Downloads and loads a model once, however many tasks ask for it."""

    def __init__(
        self, download: Callable[[], Awaitable[Files]], load: Callable[[Files], Model]
    ) -> None:
        self._download = download
        self._load = load
        self._model: Model | None = None
        self._loading = asyncio.Lock()

    async def warm_up(self) -> Model:
        async with self._loading:
            if self._model is None:
                self._model = await asyncio.to_thread(self._load, await self._download())
            return self._model

    async def get(self) -> Model:
        """As `warm_up`, but a failed download is a TransientFailure, so that the run retries."""
        try:
            return await self.warm_up()
        except DownloadError as error:
            raise TransientFailure("download_failed") from error
