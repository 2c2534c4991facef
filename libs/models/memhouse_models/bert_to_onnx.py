"""Converts a BERT model's published safetensors weights into a quantised ONNX model.

Exporters need PyTorch, which is many times larger than the model. Weights become 8-bit integers.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from memhouse_models import onnx_format
from memhouse_models.onnx_format import FLOAT, INT64

RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operators
INPUTS = ("input_ids", "attention_mask", "token_type_ids")
ZERO_POINT = 128  # unsigned weights, because signed ones can overflow on processors without VNNI
ROWS_AT_ONCE = 10_000  # bounds the memory for the vocabulary's matrix


class _Graph:
    """Collects nodes and weights. Each method returns the name of the value that it adds."""

    def __init__(self, weights: safe_open, config: dict[str, float]) -> None:
        self.nodes: list[bytes] = []
        self.constants: list[bytes] = []
        self._weights = weights
        self._config = config

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: float) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(onnx_format.node(operator, inputs, output, domain, attributes))
        return output

    def constant(self, values: NDArray[np.generic]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(onnx_format.tensor(name, values))
        return name

    def weight(self, name: str) -> str:
        return self.constant(self._weights.get_tensor(name))

    def quantised(self, name: str) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """A matrix as integers, and the scale of each row."""
        matrix, integers, scales = self._weights.get_slice(name), [], []
        count = matrix.get_shape()[0]
        for start in range(0, count, ROWS_AT_ONCE):
            rows = matrix[start : min(start + ROWS_AT_ONCE, count)]
            scales.append(np.abs(rows).max(axis=1).clip(min=1e-12) / (ZERO_POINT - 1))
            integers.append((np.rint(rows / scales[-1][:, None]) + ZERO_POINT).astype(np.uint8))
        return np.concatenate(integers), np.concatenate(scales)

    def dense(self, value: str, name: str) -> str:
        integers, scales = self.quantised(f"{name}.weight")
        zero_points = np.full(len(scales), ZERO_POINT, np.uint8)
        parts = self.constant(integers.T), self.constant(scales), self.constant(zero_points)
        bias = self.weight(f"{name}.bias")
        return self.node("DynamicQuantizeMatMul", value, *parts, bias, domain=RUNTIME)

    def normalised_sum(self, first: str, second: str, name: str) -> str:
        parts = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total, epsilon = self.node("Add", first, second), self._config["layer_norm_eps"]
        return self.node("LayerNormalization", total, *parts, epsilon=epsilon)

    def embeddings(self) -> str:
        integers, scales = self.quantised("embeddings.word_embeddings.weight")
        rows = self.node("Gather", self.constant(integers), "input_ids")
        rows = self.node("Cast", rows, to=FLOAT)
        rows = self.node("Sub", rows, self.constant(np.array(ZERO_POINT, np.float32)))
        scale = self.node("Gather", self.constant(scales[:, None]), "input_ids")
        # The mask is all ones, so its running sum counts the positions.
        places = self.node("CumSum", "attention_mask", self.constant(np.array(1)), exclusive=1)
        tables = (f"embeddings.{kind}_embeddings.weight" for kind in ("position", "token_type"))
        position, token_type = map(self.weight, tables)
        offsets = (
            self.node("Gather", position, places),
            self.node("Gather", token_type, "token_type_ids"),
        )
        words = self.node("Mul", rows, scale)
        return self.normalised_sum(words, self.node("Add", *offsets), "embeddings")

    def layer(self, value: str, name: str) -> str:
        parts = (self.dense(value, f"{name}.attention.self.{p}") for p in ("query", "key", "value"))
        heads = self._config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", *parts, domain=RUNTIME, num_heads=heads)
        attended = self.dense(attended, f"{name}.attention.output.dense")
        value = self.normalised_sum(attended, value, f"{name}.attention.output")
        wide = self.node("Gelu", self.dense(value, f"{name}.intermediate.dense"), domain=RUNTIME)
        return self.normalised_sum(
            self.dense(wide, f"{name}.output.dense"), value, f"{name}.output"
        )


def convert(weights: Path, config_file: Path, destination: Path) -> None:
    """The model takes texts without padding, and gives a vector for each token."""
    config = json.loads(config_file.read_text())
    with safe_open(weights, "numpy") as opened:
        graph = _Graph(opened, config)
        value = graph.embeddings()
        for number in range(config["num_hidden_layers"]):
            value = graph.layer(value, f"encoder.layer.{number}")
    inputs = [onnx_format.value_info(name, INT64, [1, "tokens"]) for name in INPUTS]
    outputs, opsets = [onnx_format.value_info(value, FLOAT)], {"": 17, RUNTIME: 1}
    destination.parent.mkdir(exist_ok=True)
    destination.write_bytes(
        onnx_format.model(graph.nodes, graph.constants, inputs, outputs, opsets)
    )
