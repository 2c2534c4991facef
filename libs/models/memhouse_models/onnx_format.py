"""Reads and writes the few messages of onnx.proto that the local embedders need.

The `onnx` package would add 23 MB to every install. The numbers of fields are that file's.
"""

import struct
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FLOAT, UINT8, INT8, INT64 = 1, 2, 3, 7  # TensorProto.DataType
DATA_TYPES = {"float32": FLOAT, "uint8": UINT8, "int64": INT64}
FLOAT_ATTRIBUTE, INT_ATTRIBUTE = 1, 2  # AttributeProto.AttributeType
VARINT, LENGTH_DELIMITED, FIXED32 = 0, 2, 5  # protobuf's wire types
EXTERNAL = 1  # TensorProto.DataLocation
IR_VERSION = 11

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


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    if data[at] < 128:
        return data[at], at + 1
    rest, end = _read_varint(data, at + 1)
    return rest << 7 | data[at] & 127, end


class _StoredMessage:
    """A message in a file. Its fields are found, but none is copied until it is asked for."""

    def __init__(self, data: bytes, span: slice) -> None:
        self._data = data
        self.encoded = memoryview(data)[span]
        self.numbers: dict[int, list[int]] = defaultdict(list)
        self.spans: dict[int, list[slice]] = defaultdict(list)  # of strings, bytes and messages
        at = span.start
        while at < span.stop:
            key, at = _read_varint(data, at)
            field, wire_type = divmod(key, 8)
            number, at = _read_varint(data, at)
            if wire_type == VARINT:
                self.numbers[field].append(number)
            elif wire_type == LENGTH_DELIMITED:
                self.spans[field].append(slice(at, at + number))
                at += number
            else:
                raise ValueError("The file is not an ONNX model.")

    def messages(self, field: int) -> list["_StoredMessage"]:
        return [_StoredMessage(self._data, span) for span in self.spans[field]]

    def strings(self, field: int) -> list[str]:
        return [self._data[span].decode() for span in self.spans[field]]


class StoredModel:
    """What another model, in the same folder, needs in order to use this one's weights."""

    def __init__(self, file: Path) -> None:
        data = file.read_bytes()
        (graph,) = _StoredMessage(data, slice(0, len(data))).messages(7)
        self.inputs_by_node = {"".join(n.strings(3)): n.strings(1) for n in graph.messages(1)}
        self.tensors = {each.strings(8)[0]: _linked(each, file) for each in graph.messages(5)}


def _linked(stored: _StoredMessage, file: Path) -> bytes:
    """A matrix of 8-bit integers as a link to its place in the file. Other tensors are copied."""
    shape, (data_type,) = stored.numbers[1], stored.numbers[2]
    if len(shape) < 2 or data_type not in (UINT8, INT8):
        return bytes(stored.encoded)
    (values,) = stored.spans[9]
    place = {"location": file.name, "offset": values.start, "length": values.stop - values.start}
    entries = [_message({1: key, 2: str(value)}) for key, value in place.items()]
    return _message({1: shape, 2: data_type, 8: stored.strings(8), 13: entries, 14: EXTERNAL})
