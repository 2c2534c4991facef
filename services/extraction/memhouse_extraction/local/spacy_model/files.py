"""Reads the MessagePack files of a spaCy model."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import ormsgpack
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Layer(NamedTuple):
    """One layer of a network. Its weights have the names that Thinc gives them."""

    name: str
    weights: dict[str, Floats]


def unpack(path: Path) -> Any:
    return ormsgpack.unpackb(path.read_bytes(), option=ormsgpack.OPT_NON_STR_KEYS)


def read_layers(component: Path) -> list[Layer]:
    """The layers that have weights, outermost first."""
    model = unpack(component / "model")
    return [
        Layer(node["name"], {name: _array(packed) for name, packed in weights.items()})
        for node, weights in zip(model["nodes"], model["params"], strict=True)
        if weights
    ]


def _array(packed: dict[bytes, Any]) -> Floats:
    return np.frombuffer(packed[b"data"], packed[b"type"]).reshape(packed[b"shape"])
