"""Makes an ONNX model from a BERT model's published weights, in safetensors or in ONNX."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from memhouse_models.bert_graph import BertGraph, BertShape
from memhouse_models.onnx_format import FLOAT, StoredModel

ZERO_POINT = 128  # unsigned weights, because signed ones can overflow on processors without VNNI
ROWS_AT_ONCE = 10_000  # bounds the memory for the vocabulary's matrix


def convert(weights: Path, config_file: Path, destination: Path) -> None:
    """Quantise safetensors weights. Exporters need PyTorch, which is far larger than the model."""
    config = json.loads(config_file.read_text())
    shape = BertShape(
        config["num_hidden_layers"], config["num_attention_heads"], config["layer_norm_eps"]
    )
    with safe_open(weights, "numpy") as opened:
        model = _SafetensorsGraph(opened, shape).model()
    destination.parent.mkdir(exist_ok=True)
    destination.write_bytes(model)


def rebuild(export: Path, shape: BertShape) -> bytes:
    """A faster graph for a quantised export. It is small, as it links to the export's matrices."""
    return _ExportGraph(StoredModel(export), shape).model()


class _SafetensorsGraph(BertGraph):
    def __init__(self, weights: safe_open, shape: BertShape) -> None:
        super().__init__(shape)
        self._weights = weights

    def _weight(self, name: str) -> str:
        return self._constant(self._weights.get_tensor(name))

    def _matrix(self, module: str) -> list[str]:
        integers, scales = self._quantised(f"{module}.weight")
        zero_points = np.full(len(scales), ZERO_POINT, np.uint8)
        return [self._constant(each) for each in (integers.T, scales, zero_points)]

    def _rows(self, table: str, ids: str) -> str:
        if "word_embeddings" not in table:  # the others are small
            return self._node("Gather", self._weight(table), ids)
        integers, scales = self._quantised(table)
        rows = self._node("Cast", self._node("Gather", self._constant(integers), ids), to=FLOAT)
        rows = self._node("Sub", rows, self._constant(np.array(ZERO_POINT, np.float32)))
        return self._node("Mul", rows, self._node("Gather", self._constant(scales[:, None]), ids))

    def _quantised(self, name: str) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """A matrix as integers, and the scale of each row."""
        matrix, integers, scales = self._weights.get_slice(name), [], []
        count = matrix.get_shape()[0]
        for start in range(0, count, ROWS_AT_ONCE):
            rows = matrix[start : min(start + ROWS_AT_ONCE, count)]
            scales.append(np.abs(rows).max(axis=1).clip(min=1e-12) / (ZERO_POINT - 1))
            integers.append((np.rint(rows / scales[-1][:, None]) + ZERO_POINT).astype(np.uint8))
        return np.concatenate(integers), np.concatenate(scales)


class _ExportGraph(BertGraph):
    """Relies on the names that PyTorch's exporter and ONNX Runtime's quantiser give."""

    def __init__(self, export: StoredModel, shape: BertShape) -> None:
        super().__init__(shape)
        self._export = export

    def _weight(self, name: str) -> str:
        self._tensors.append(self._export.tensors[name])
        return name

    def _matrix(self, module: str) -> list[str]:
        """The export only numbers its matrices, but it names the nodes that use them."""
        path = module.replace(".", "/").replace("layer/", "layer.")
        integers = self._export.inputs_by_node[f"/{path}/MatMul_quant"][1]
        return self._quantised(integers.removesuffix("_quantized"))

    def _rows(self, table: str, ids: str) -> str:
        integers, scale, zero_point = self._quantised(table)
        rows = self._node("Gather", integers, ids)
        return self._node("DequantizeLinear", rows, scale, zero_point)

    def _quantised(self, name: str) -> list[str]:
        return [self._weight(f"{name}_{part}") for part in ("quantized", "scale", "zero_point")]
