"""The local embedding models, one English and one multilingual, which run in this process."""

import asyncio
import math
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cachetools
import numpy as np
from numpy.typing import NDArray

from memhouse_models.abridging import Abridger
from memhouse_models.bert_graph import BertShape
from memhouse_models.bert_to_onnx import convert, rebuild
from memhouse_models.downloads import cached
from memhouse_models.failures import RepairableFailure

WEIGHTS = "onnx/model_quantized.onnx"
LINKED_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
MIN_ABRIDGED_TOKENS = 32
MULTILINGUAL_REMEDY = (
    "To search other languages by meaning, set MEMHOUSE_EMBEDDING_MODEL=multilingual and restart, "
    'or PUT {"provider": "local", "model": "multilingual"} to /api/v1/models/embedder.'
)

Vector = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class LocalModel:
    """An embedding model on the Hugging Face hub."""

    repository: str
    megabytes: int  # to download
    max_tokens: int  # the longest text that it was made for
    english_only: bool
    # If it is published in ONNX. Else its safetensors weights are converted after the download.
    onnx_shape: BertShape | None = None

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


ENGLISH = LocalModel(
    "Xenova/all-MiniLM-L6-v2",
    23,
    256,
    english_only=True,
    onnx_shape=BertShape(layers=6, heads=12, epsilon=1e-12),
)
MULTILINGUAL = LocalModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    480,
    128,
    english_only=False,
)
MODELS = {"english": ENGLISH, "multilingual": MULTILINGUAL}  # by their names in the settings


def model_named(name: str) -> LocalModel:
    """The model of a local endpoint. With no name, it is the English one."""
    if name and name not in MODELS:
        raise RepairableFailure("configuration")
    return MODELS.get(name, ENGLISH)


def _fetch(model: LocalModel, folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    def fetch(name: str) -> Path:
        return Path(hf_hub_download(model.repository, name, local_dir=folder))

    fetch("tokenizer.json")
    if model.onnx_shape:
        fetch(WEIGHTS)
        return
    original = fetch("model.safetensors")
    convert(original, fetch("config.json"), folder / WEIGHTS)
    original.unlink()


async def download(model: LocalModel = ENGLISH) -> Path:
    title = f"the {model.name} embedder, {model.megabytes} MB"
    # Shielded, or each search that ran out of time would make a long download start again.
    return await asyncio.shield(
        cached(model.name, title, lambda folder: asyncio.to_thread(_fetch, model, folder))
    )


class LocalEmbedder:
    """Embeds passages with ONNX Runtime. Its methods block."""

    def __init__(self, folder: Path, model: LocalModel = ENGLISH) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, None
        self._abridger = Abridger(folder / "tokenizer.json") if model.english_only else None
        self._tokenizer = tokenizer.compile()
        self._max_tokens = model.max_tokens
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # it would keep 15 MB for ever, and is no faster
        weights = (folder / WEIGHTS).resolve()  # the runtime follows no link out of its folder
        options.add_session_config_entry(LINKED_WEIGHTS_FOLDER, str(weights.parent))
        self._session = onnxruntime.InferenceSession(
            rebuild(weights, model.onnx_shape) if model.onnx_shape else weights,
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # its kernel is slower than its two parts
        )

    def embed(self, passages: Sequence[str]) -> list[Vector]:
        # One at a time: in a quantised batch, a text's vector would depend on its neighbours.
        return [self.embed_tokens(passage).mean(axis=0) for passage in passages]

    def embed_abridged(self, passage: str) -> Vector:
        """A vector of its content words, each weighted by its count. It lies in the same space."""
        opening, *tokens, closing = self._tokenizer.encode(passage).ids
        if self._abridger and len(tokens) > MIN_ABRIDGED_TOKENS:
            kept, counts = self._abridger.abridge(tokens)
            if 0 < len(kept) <= self._max_tokens - 2:
                weights = np.array([1, *counts, 1], np.float32)
                vector: Vector = (
                    weights / weights.sum() @ self._token_vectors([opening, *kept, closing])
                )
                return vector
        return self.embed([passage])[0]

    def embed_tokens(self, passage: str) -> NDArray[np.float32]:
        """A vector for each token. A long passage is read in equal parts."""
        opening, *tokens, closing = self._tokenizer.encode(passage).ids
        if len(tokens) <= self._max_tokens - 2:
            return self._token_vectors([opening, *tokens, closing])
        count = math.ceil(len(tokens) / (self._max_tokens - 2))
        parts = np.array_split(np.array(tokens, dtype=np.int64), count)
        return np.concatenate([self._token_vectors([opening, *part, closing]) for part in parts])

    def _token_vectors(self, tokens: list[int]) -> NDArray[np.float32]:
        ids = np.array([tokens], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vectors: NDArray[np.float32] = self._session.run(None, inputs)[0][0]
        return vectors


@cachetools.cached(
    {}, key=lambda folder, model=ENGLISH: (folder, model), condition=threading.Condition()
)
def load(folder: Path, model: LocalModel = ENGLISH) -> LocalEmbedder:
    """One copy for all the services of a process. It blocks, so call it in a thread."""
    return LocalEmbedder(folder, model)
