"""A quantised BERT encoder as an ONNX graph, with few and fused operators.

It reads one text, without padding, and gives a vector for each token. It takes no batch: values are
quantised by their range, so a text's vector would depend on the other texts.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memhouse_models import onnx_format
from memhouse_models.onnx_format import FLOAT, INT64

RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
OPSETS = {"": 23, RUNTIME: 1}
INPUTS = ("input_ids", "attention_mask", "token_type_ids")


class BertShape(NamedTuple):
    """What a model's weights do not say of it."""

    layers: int
    heads: int
    epsilon: float  # of its layer normalisation


class BertGraph(ABC):
    """Collects nodes and weights. A value is passed around as its name in the graph.

    A subclass supplies the weights, which are asked for by their names in Transformers.
    """

    def __init__(self, shape: BertShape) -> None:
        self._shape = shape
        self._nodes: list[bytes] = []
        self._tensors: list[bytes] = []

    @abstractmethod
    def _weight(self, name: str) -> str:
        """A tensor as it was published, such as a bias."""

    @abstractmethod
    def _matrix(self, module: str) -> list[str]:
        """A dense layer's integers, scales and zero points."""

    @abstractmethod
    def _rows(self, table: str, ids: str) -> str:
        """Look up embeddings."""

    def model(self) -> bytes:
        value = self._embeddings()
        for number in range(self._shape.layers):
            value = self._layer(value, f"encoder.layer.{number}")
        inputs = [onnx_format.value_info(name, INT64, [1, "tokens"]) for name in INPUTS]
        outputs = [onnx_format.value_info(value, FLOAT)]
        return onnx_format.model(self._nodes, self._tensors, inputs, outputs, OPSETS)

    def _embeddings(self) -> str:
        # The mask is all ones, so its running sum counts the positions.
        places = self._node("CumSum", "attention_mask", self._constant(np.array(1)), exclusive=1)
        words = self._rows("embeddings.word_embeddings.weight", "input_ids")
        types = self._rows("embeddings.token_type_embeddings.weight", "token_type_ids")
        positions = self._rows("embeddings.position_embeddings.weight", places)
        return self._normalised_sum(self._node("Add", words, types), positions, "embeddings")

    def _layer(self, value: str, name: str) -> str:
        parts = [
            self._dense(value, f"{name}.attention.self.{p}") for p in ("query", "key", "value")
        ]
        heads = self._shape.heads
        attended = self._node("Attention", *parts, q_num_heads=heads, kv_num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        value = self._normalised_sum(attended, value, f"{name}.attention.output")
        wide = self._node("Gelu", self._dense(value, f"{name}.intermediate.dense"))
        narrow = self._dense(wide, f"{name}.output.dense")
        return self._normalised_sum(narrow, value, f"{name}.output")

    def _dense(self, value: str, module: str) -> str:
        weights = *self._matrix(module), self._weight(f"{module}.bias")
        return self._node("DynamicQuantizeMatMul", value, *weights, domain=RUNTIME)

    def _normalised_sum(self, first: str, second: str, module: str) -> str:
        weights = [self._weight(f"{module}.LayerNorm.{part}") for part in ("weight", "bias")]
        total = self._node("Add", first, second)
        return self._node("LayerNormalization", total, *weights, epsilon=self._shape.epsilon)

    def _node(self, operator: str, *inputs: str, domain: str = "", **attributes: float) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(onnx_format.node(operator, inputs, output, domain, attributes))
        return output

    def _constant(self, values: NDArray[np.generic]) -> str:
        name = f"constant{len(self._tensors)}"
        self._tensors.append(onnx_format.tensor(name, values))
        return name
