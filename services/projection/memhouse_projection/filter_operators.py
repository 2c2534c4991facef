"""The comparisons that a search filter can make, as NumPy masks.

PostgreSQL filters most index entries. The in-memory quantized index filters its own with NumPy.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memhouse_projection.items import Item

POSTGRES_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
DICTIONARY_ENTRY_BYTES = 128  # an estimate, for the cache's memory limit


@dataclass(frozen=True, slots=True)
class ColumnType:
    """An SQL type, and how NumPy reads PostgreSQL's binary format for it."""

    name: str
    dtype: str
    encode: Callable[[Any], object]  # from a Python value to what NumPy reads for it


SMALLINT_COLUMN = ColumnType("smallint", ">i2", int)
UUID_COLUMN = ColumnType("uuid", "V16", lambda uuid: uuid.bytes)
TIMESTAMP_COLUMN = ColumnType(
    "timestamptz",
    ">i8",
    lambda moment: (moment - POSTGRES_EPOCH) // timedelta(microseconds=1),
)


@dataclass(frozen=True, slots=True)
class MemoryColumn:
    """A filter's column in memory. If it is dictionary-encoded, `values` holds the codes."""

    values: NDArray[Any] = field(default_factory=lambda: np.empty(0, np.uint8))
    codes: dict[object, int] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + DICTIONARY_ENTRY_BYTES * len(self.codes)


@dataclass(frozen=True)
class Filter(ABC):
    """Compares a NOT NULL column of the index entries with a parameter of the search."""

    column: str
    column_type: ColumnType
    value_of: Callable[[Item], object]  # what an item's entries store in the column
    parameter: str

    @abstractmethod
    def mask(self, column: MemoryColumn, argument: Any) -> NDArray[np.bool]:
        """Which of the column's entries pass."""

    @abstractmethod
    def append(self, column: MemoryColumn, values: NDArray[Any]) -> MemoryColumn:
        """Return a longer copy. Searches in other threads may still be reading the original."""


@dataclass(frozen=True)
class OneOf(Filter):
    """The column equals one of the values in a list."""

    def mask(self, column: MemoryColumn, argument: Any) -> NDArray[np.bool]:
        values = map(self.column_type.encode, argument)
        is_wanted = np.zeros(len(column.codes), np.bool)
        is_wanted[[column.codes[value] for value in values if value in column.codes]] = True
        return is_wanted.take(column.values)

    def append(self, column: MemoryColumn, values: NDArray[Any]) -> MemoryColumn:
        codes = dict(column.codes)
        encoded = [codes.setdefault(value, len(codes)) for value in values.tolist()]
        added = np.array(encoded, np.min_scalar_type(len(codes)))
        return MemoryColumn(np.concatenate([column.values, added]), codes)


@dataclass(frozen=True)
class AtMost(Filter):
    """The column, an integer or a time, is not above a limit. A limit of None passes everything."""

    def mask(self, column: MemoryColumn, argument: Any) -> NDArray[np.bool]:
        if argument is None:
            return np.ones(len(column.values), np.bool)
        return np.asarray(column.values <= self.column_type.encode(argument))

    def append(self, column: MemoryColumn, values: NDArray[Any]) -> MemoryColumn:
        return MemoryColumn(np.concatenate([column.values, values], dtype=np.int64))
