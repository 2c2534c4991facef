"""Inserts any number of rows in one prepared statement."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import TextClause, text


class BulkInsert:
    """`columns` maps each name to its SQL type. `then` is an ON CONFLICT or RETURNING clause."""

    def __init__(self, table: str, then: str = "", **columns: str) -> None:
        self.table = table
        self._names = tuple(columns)
        arrays = ", ".join(f"CAST(:{name} AS {kind}[])" for name, kind in columns.items())
        self.statement: TextClause = text(
            f"INSERT INTO {table} ({', '.join(columns)}) SELECT * FROM unnest({arrays}) {then}"
        )

    def arrays(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
        return {name: [row[name] for row in rows] for name in self._names}
