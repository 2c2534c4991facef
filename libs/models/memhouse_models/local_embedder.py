"""The local embedding model: a quantised all-MiniLM-L6-v2, which runs in this process."""

import asyncio
import os
import threading
from collections.abc import Sequence
from pathlib import Path

import cachetools
import numpy as np
from numpy.typing import NDArray

from memhouse_models.downloads import cached

MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
MAX_TOKENS = 256

Vector = NDArray[np.float32]


async def download() -> Path:
    async def fetch(folder: Path) -> None:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub import hf_hub_download

        for name in (WEIGHTS, "tokenizer.json"):
            await asyncio.to_thread(hf_hub_download, MODEL, name, local_dir=folder)

    return await cached("all-MiniLM-L6-v2", "the all-MiniLM-L6-v2 embedder, 23 MB", fetch)


class LocalEmbedder:
    """Embeds passages with ONNX Runtime. Its methods block."""

    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / WEIGHTS, options, ["CPUExecutionProvider"]
        )

    def embed(self, passages: Sequence[str]) -> list[Vector]:
        # One at a time: in a quantised batch, a text's vector would depend on its neighbours.
        return [self._embed(passage) for passage in passages]

    def _embed(self, passage: str) -> Vector:
        ids = np.array([self._tokenizer.encode(passage).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vector: Vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector


@cachetools.cached({}, condition=threading.Condition())
def load(folder: Path) -> LocalEmbedder:
    """One copy for all the services of a process. It blocks, so call it in a thread."""
    return LocalEmbedder(folder)
