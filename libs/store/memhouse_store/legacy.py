"""Untyped statements, until every one is a `Query` or a `Statement`."""

from collections import namedtuple
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol

from sqlalchemy import TextClause

from memhouse_store.sql import Connection, Statement


class Row(Protocol):
    def __getattr__(self, name: str) -> Any: ...

    subject_key: Any
    key_shown_to: Any

    def __getitem__(self, place: int | slice) -> Any: ...
    def __iter__(self) -> Iterator[Any]: ...
    def _asdict(self) -> dict[str, Any]: ...


Rows = Sequence[Row]


@lru_cache(1000)
def _statement(clause: TextClause) -> Statement:
    return Statement(clause.text)


@lru_cache(1000)
def _row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns, rename=True)


async def run(connection: Connection, clause: TextClause, values: Mapping[str, object]) -> Rows:
    records = await _statement(clause).execute(connection, values)
    return [_row_type(tuple(record.keys()))(*record) for record in records]
