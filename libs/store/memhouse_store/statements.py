"""Runs a statement on the driver. SQLAlchemy compiles it once, and is then out of the way."""

from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, Protocol, TypeAlias

import asyncpg
from sqlalchemy import TextClause, make_url

MOST_STATEMENTS = 1000

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

_DIALECT = make_url("postgresql+asyncpg://").get_dialect()(paramstyle="numeric_dollar")  # type: ignore[call-arg]


class Row(Protocol):
    """A named tuple."""

    def __getattr__(self, name: str) -> Any: ...
    def __getitem__(self, place: int | slice) -> Any: ...
    def __iter__(self) -> Iterator[Any]: ...
    def _asdict(self) -> dict[str, Any]: ...


Rows = Sequence[Row]


@lru_cache(MOST_STATEMENTS)
def _compiled(statement: TextClause) -> tuple[str, list[str]]:
    compiled = statement.compile(dialect=_DIALECT)
    return compiled.string, compiled.positiontup or []


@lru_cache(MOST_STATEMENTS)
def _row_maker(columns: tuple[str, ...]) -> Callable[[Iterable[object]], Any]:
    return partial(tuple.__new__, namedtuple("Row", columns, rename=True))


async def run(connection: Connection, statement: TextClause, values: Mapping[str, object]) -> Rows:
    sql, names = _compiled(statement)
    records = await connection.fetch(sql, *[values[name] for name in names])
    return list(map(_row_maker(tuple(records[0].keys())), records)) if records else []
