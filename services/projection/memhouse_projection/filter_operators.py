"""The comparisons that a search filter can make, each as SQL and as a NumPy mask.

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
    send_function: str  # the SQL function that gives a value's binary format
    dtype: str
    encode: Callable[[Any], object]  # from a Python value to what NumPy reads for it


SMALLINT_COLUMN = ColumnType("smallint", "int2send", ">i2", int)
UUID_COLUMN = ColumnType("uuid", "uuid_send", "V16", lambda uuid: uuid.bytes)
TIMESTAMP_COLUMN = ColumnType(
    "timestamptz",
    "timestamptz_send",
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

    @property
    @abstractmethod
    def sql(self) -> str:
        """The condition for a WHERE clause."""

    @abstractmethod
    def mask(self, column: MemoryColumn, argument: Any) -> NDArray[np.bool]:
        """Which of the column's entries meet the same condition."""

    @abstractmethod
    def append(self, column: MemoryColumn, values: NDArray[Any]) -> MemoryColumn:
        """Return a longer copy. Searches in other threads may still be reading the original."""


@dataclass(frozen=True)
class OneOf(Filter):
    """The column equals one of the values in a list."""

    long_list: bool = False  # with a subquery, PostgreSQL hashes the list and does not scan it

    @property
    def sql(self) -> str:
        array = f":{self.parameter} ::{self.column_type.name}[]"
        if self.long_list:
            # IS TRUE keeps it from becoming a join, which may scan the list for every entry.
            return f"({self.column} IN (SELECT unnest({array}))) IS TRUE"
        return f"{self.column} = ANY ({array})"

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

    @property
    def sql(self) -> str:
        limit = f":{self.parameter}"
        return f"({limit} ::{self.column_type.name} IS NULL OR {self.column} <= {limit})"

    def mask(self, column: MemoryColumn, argument: Any) -> NDArray[np.bool]:
        if argument is None:
            return np.ones(len(column.values), np.bool)
        return np.asarray(column.values <= self.column_type.encode(argument))

    def append(self, column: MemoryColumn, values: NDArray[Any]) -> MemoryColumn:
        return MemoryColumn(np.concatenate([column.values, values], dtype=np.int64))
