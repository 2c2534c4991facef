"""A local model that is downloaded and loaded when it is first wanted."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from memhouse_models.downloads import DownloadError
from memhouse_models.failures import TransientFailure

Files = TypeVar("Files")
Model = TypeVar("Model")


class LazyModel(Generic[Files, Model]):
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
        """For a run, which can try a failed download again."""
        try:
            return await self.warm_up()
        except DownloadError as error:
            raise TransientFailure("download_failed") from error
