"""A routine that only reads, and so may run on a replica. It returns one row, with nested rows."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints
from uuid import UUID

from memhouse_store.database import Store
from memhouse_store.sql import Connection, Query, RowT, field_names


class ReadRoutine(Query[RowT]):
    """A function of the schema `routines`, whose third parameter is `primary_at`.

    Give a parameter of a composite type as a dict. A result of such a type becomes the NamedTuple
    that its annotation names, which must have the same fields in the same order.
    """

    def __init__(self, row_type: type[RowT], name: str, *parameters: str) -> None:
        arguments = ", ".join(
            f":{each}" for each in ("service", "account", "primary_at", *parameters)
        )
        super().__init__(row_type, f"SELECT * FROM routines.{name}({arguments})")

    async def fetch(self, connection: Connection, parameters: Mapping[str, object]) -> list[RowT]:
        (record,) = await self.execute(connection, parameters)
        row_type: type = self.row_type
        value: Any = record if field_names(row_type) else record[0]
        return [convert(value) if (convert := _converter(row_type)) else value]

    async def call(self, store: Store, account_id: UUID, /, **parameters: object) -> RowT:
        return (await store.call(account_id, self, primary_at=None, **parameters))[0]


@cache
def _converter(annotation: Any) -> Callable[[Any], Any] | None:
    """What turns the driver's records into that type, or None if it has no rows in it."""
    if origin := get_origin(annotation):
        inner = next(each for each in get_args(annotation) if each is not NoneType)
        if not (convert := _converter(inner)):
            return None
        if origin is UnionType:
            return lambda value: None if value is None else convert(value)
        return lambda values: list(map(convert, values))
    if not field_names(annotation):
        return None
    make = partial(tuple.__new__, annotation)
    fields = [_converter(hint) for hint in get_type_hints(annotation).values()]
    if not any(fields):
        return make
    return lambda record: make([f(v) if f else v for f, v in zip(fields, record, strict=True)])
