"""Reads the MessagePack files of a spaCy model."""

from pathlib import Path
from typing import Any

import numpy as np
import ormsgpack
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Weights = dict[str, Floats]  # one layer's, by the names that Thinc, spaCy's network library, gives


def unpack(path: Path) -> Any:
    return ormsgpack.unpackb(path.read_bytes(), option=ormsgpack.OPT_NON_STR_KEYS)


def read_layers(component: Path) -> list[Weights]:
    """The layers that have weights, in the file's order."""
    layers = filter(None, unpack(component / "model")["params"])
    return [{name: _array(packed) for name, packed in layer.items()} for layer in layers]


def _array(packed: dict[bytes, Any]) -> Floats:
    return np.frombuffer(packed[b"data"], packed[b"type"]).reshape(packed[b"shape"])
