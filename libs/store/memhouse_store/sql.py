"""SQL statements with typed rows. Parameters have names, as in SQLAlchemy, and asyncpg runs them.

Declare every statement at module level: a test prepares them all against the migrated schema, and
checks each row type against the columns that PostgreSQL describes.
"""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from operator import itemgetter
from typing import Any, Generic, TypeAlias, TypeVar

import asyncpg

MAX_CACHED_STATEMENTS = 1000

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"
RowT = TypeVar("RowT", covariant=True)

# A cast's `::` is no parameter, and neither is an escaped `\:`.
PARAMETER = re.compile(r"(?<![:\w\\]):(\w+)(?![:\w])")


class Statement:
    """SQL with `:named` parameters, whose rows are not read. `Query` is for reading rows."""

    def __init__(self, sql: str) -> None:
        self.sql = sql

    @cached_property
    def compiled(self) -> tuple[str, list[str]]:
        """The SQL with numbered parameters, and the parameters' names in that order."""
        names = [*dict.fromkeys(PARAMETER.findall(self.sql))]
        numbered = PARAMETER.sub(lambda match: f"${names.index(match[1]) + 1}", self.sql)
        return numbered.replace("\\:", ":"), names

    async def execute(
        self, connection: Connection, parameters: Mapping[str, object]
    ) -> list[asyncpg.Record]:
        sql, names = self.compiled
        return await connection.fetch(sql, *[parameters[name] for name in names])


class Query(Statement, Generic[RowT]):
    """A statement that returns rows of a declared type.

    A NamedTuple or a dataclass takes the columns that its fields name, and other columns are
    ignored. Any other type, such as `UUID`, is that of the query's only column.
    """

    def __init__(self, row_type: type[RowT], sql: str) -> None:
        super().__init__(sql)
        self.row_type = row_type

    async def fetch(self, connection: Connection, parameters: Mapping[str, object]) -> list[RowT]:
        if not (records := await self.execute(connection, parameters)):
            return []
        row_type: type = self.row_type
        return list(map(_row_factory(row_type, tuple(records[0].keys())), records))


def field_names(row_type: type) -> Sequence[str]:
    """The columns that a row type takes. There are none for the type of a single column."""
    if dataclasses.is_dataclass(row_type):
        return [field.name for field in dataclasses.fields(row_type)]
    return getattr(row_type, "_fields", ())


@lru_cache(MAX_CACHED_STATEMENTS)
def _row_factory(row_type: type, columns: tuple[str, ...]) -> Callable[[asyncpg.Record], Any]:
    if not (fields := field_names(row_type)):
        return itemgetter(0)
    if fields == columns:  # a NamedTuple of exactly these columns is made without Python code
        return partial(tuple.__new__, row_type)
    positions = [columns.index(field) for field in fields]
    if len(positions) == 1:
        return lambda record: row_type(record[positions[0]])
    pick = itemgetter(*positions)
    return lambda record: row_type(*pick(record))
