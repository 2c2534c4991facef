"""Writes the few messages of onnx.proto that a converted model needs.

The `onnx` package would add 23 MB to every install, for a conversion that runs at most once.
"""

import struct
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

FLOAT, UINT8, INT64 = 1, 2, 7  # TensorProto.DataType
DATA_TYPES = {"float32": FLOAT, "uint8": UINT8, "int64": INT64}
FLOAT_ATTRIBUTE, INT_ATTRIBUTE = 1, 2  # AttributeProto.AttributeType
VARINT, LENGTH_DELIMITED, FIXED32 = 0, 2, 5  # protobuf's wire types
IR_VERSION = 8

Value = int | float | str | bytes  # bytes may be a message


def _varint(number: int) -> bytes:
    rest, low = divmod(number % 2**64, 128)
    return bytes([low | 128]) + _varint(rest) if rest else bytes([low])


def _message(fields: Mapping[int, Value | Sequence[Value]]) -> bytes:
    parts = []
    for number, values in fields.items():
        for value in [values] if isinstance(values, Value) else values:
            if isinstance(value, int):
                parts += [_varint(number << 3 | VARINT), _varint(value)]
            elif isinstance(value, float):
                parts += [_varint(number << 3 | FIXED32), struct.pack("<f", value)]
            else:
                data = value.encode() if isinstance(value, str) else value
                parts += [_varint(number << 3 | LENGTH_DELIMITED), _varint(len(data)), data]
    return b"".join(parts)


def tensor(name: str, values: NDArray[np.generic]) -> bytes:
    data_type = DATA_TYPES[values.dtype.name]
    return _message({1: values.shape, 2: data_type, 8: name, 9: values.tobytes()})


def _attribute(name: str, value: float) -> bytes:
    if isinstance(value, int):
        return _message({1: name, 3: value, 20: INT_ATTRIBUTE})
    return _message({1: name, 2: value, 20: FLOAT_ATTRIBUTE})


def node(
    operator: str, inputs: Sequence[str], output: str, domain: str, attributes: Mapping[str, float]
) -> bytes:
    encoded = [_attribute(name, value) for name, value in attributes.items()]
    return _message({1: inputs, 2: output, 4: operator, 5: encoded, 7: domain})


def value_info(name: str, data_type: int, shape: Sequence[int | str] = ()) -> bytes:
    """An input or an output. A dimension whose size varies has a name."""
    dimensions = [_message({1 if isinstance(size, int) else 2: size}) for size in shape]
    tensor_type = _message({1: data_type, 2: [_message({1: dimensions})] if shape else []})
    return _message({1: name, 2: _message({1: tensor_type})})


def model(
    nodes: Sequence[bytes],
    tensors: Sequence[bytes],
    inputs: Sequence[bytes],
    outputs: Sequence[bytes],
    opsets: Mapping[str, int],
) -> bytes:
    """`opsets` has the version of each domain of operators."""
    graph = _message({1: nodes, 2: "model", 5: tensors, 11: inputs, 12: outputs})
    imports = [_message({1: domain, 2: version}) for domain, version in opsets.items()]
    return _message({1: IR_VERSION, 7: graph, 8: imports})
