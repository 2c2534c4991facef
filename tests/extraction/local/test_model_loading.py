"""The local extractor's classifier and search share one embedder."""

import asyncio

from memhouse_models import local_embedder


async def test_services_that_start_together_load_one_embedder(tmp_path):
    (folder := tmp_path / "embedder").symlink_to(await local_embedder.download())

    first, second = await asyncio.gather(
        asyncio.to_thread(local_embedder.load, folder),
        asyncio.to_thread(local_embedder.load, folder),
    )

    assert first is second
