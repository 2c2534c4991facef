"""Inserts any number of rows in one prepared statement."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

from memhouse_store.sql import Query, RowT, Statement


def array_literal(ids: Iterable[UUID | str]) -> str:
    """Nothing is quoted, so it takes only ids and the product's own words."""
    return "{" + ",".join(map(str, ids)) + "}"


class BulkInsert(Statement):
    """An INSERT that takes one array for each column, so its SQL is the same for any row count.

    `columns` maps each name to its SQL type. `on_conflict` is a whole ON CONFLICT clause. The
    value of an array column is given as its literal, since `unnest` would flatten nested arrays.
    """

    def __init__(self, table: str, on_conflict: str = "", **columns: str) -> None:
        sent = {name: "text" if kind.endswith("[]") else kind for name, kind in columns.items()}
        arrays = ", ".join(f"CAST(:{name} AS {kind}[])" for name, kind in sent.items())
        values = ", ".join(f"CAST({name} AS {kind})" for name, kind in columns.items())
        names = ", ".join(columns)
        super().__init__(
            f"INSERT INTO {table} ({names}) "
            f"SELECT {values} FROM unnest({arrays}) AS given ({names}) {on_conflict}"
        )
        self.table = table
        self._names = tuple(columns)

    def arrays(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
        """The statement's parameters: one array for each column."""
        return {name: [row[name] for row in rows] for name in self._names}

    def returning(self, row_type: type[RowT], columns: str) -> "BulkInsertReturning[RowT]":
        return BulkInsertReturning(self, row_type, columns)


class BulkInsertReturning(Query[RowT]):
    """A bulk insert with a RETURNING clause."""

    def __init__(self, insert: BulkInsert, row_type: type[RowT], columns: str) -> None:
        super().__init__(row_type, f"{insert.sql} RETURNING {columns}")
        self.arrays = insert.arrays
