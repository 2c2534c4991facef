"""Every SQL statement of the product, prepared against the migrated schema."""

import importlib
import pkgutil
import tomllib
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, NamedTuple, Union, get_args, get_origin, get_type_hints
from uuid import UUID

import asyncpg
import pytest
from sqlalchemy import make_url, text

from memhouse_store.read_routine import ReadRoutine
from memhouse_store.sql import Query, Statement, field_names
from tests.support.sql_checks import DECLARED

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
PACKAGES = PROJECT["tool"]["importlinter"]["root_packages"]

PYTHON_TYPES = {
    **dict.fromkeys(("text", "varchar", "name", "bpchar"), str),
    **dict.fromkeys(("int2", "int4", "int8"), int),
    **dict.fromkeys(("float4", "float8"), float),
    **dict.fromkeys(("bytea", "halfvec"), bytes),
    "bool": bool,
    "date": date,
    "interval": timedelta,
    "numeric": Decimal,
    "timestamptz": datetime,
    "uuid": UUID,
}


COMPOSITES = """
    SELECT relname, array_agg(attname::text ORDER BY attnum),
           array_agg(regexp_replace(typname, '^_(.*)', '\\1[]') ORDER BY attnum)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
    WHERE relkind = 'c' GROUP BY 1
"""


def holds(annotation, sql_type, composites):
    """Whether the driver decodes that SQL type as the annotated Python type."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if sql_type in ("json", "jsonb"):
        return True
    if origin in (Union, UnionType):
        return all(holds(each, sql_type, composites) for each in arguments if each is not NoneType)
    if origin is Literal:
        return all(holds(type(each), sql_type, composites) for each in arguments)
    if sql_type.endswith("[]"):
        return origin is list and holds(arguments[0], sql_type.removesuffix("[]"), composites)
    if sql_type == "record" or (origin is tuple and sql_type in composites):
        return origin is tuple
    if fields := composites.get(sql_type):  # which are taken by position
        hints = get_type_hints(annotation)
        return list(hints) == list(fields) and all(
            holds(hints[name], each, composites) for name, each in fields.items()
        )
    return annotation is PYTHON_TYPES.get(sql_type)


async def faults_of(connection, statement, composites=()):
    try:
        prepared = await connection.prepare(statement.compiled[0])
    except asyncpg.PostgresError as error:
        return [str(error)]
    if not isinstance(statement, Query):
        return []
    composites = dict(composites)
    columns = [(column.name, column.type.name) for column in prepared.get_attributes()]
    if not (fields := field_names(statement.row_type)):
        fits = len(columns) == 1 and holds(statement.row_type, columns[0][1], composites)
        return [] if fits else [f"{columns} is not one column of {statement.row_type}"]
    if isinstance(statement, ReadRoutine) and [name for name, _ in columns] != list(fields):
        return [f"{columns} are not the fields of {statement.row_type}"]
    hints, types = get_type_hints(statement.row_type), dict(reversed(columns))
    return [
        f"{name} is {types.get(name, 'missing')}, not {hints[name]}"
        for name in fields
        if name not in types or not holds(hints[name], types[name], composites)
    ]


async def test_every_statement_prepares_and_returns_its_row_type(site):
    for package in map(importlib.import_module, PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)

    async with site.pool.acquire() as connection:
        composites = {
            name: dict(zip(fields, types, strict=True))
            for name, fields, types in await connection.fetch(COMPOSITES)
        }
        faults = [
            f"{module}: {' '.join(statement.sql.split())[:60]}...: {fault}"
            for module, statement in DECLARED
            for fault in await faults_of(connection, statement, composites)
        ]

    assert len(DECLARED) > 300
    assert not faults, "\n".join(faults)
    dialect = make_url("postgresql+asyncpg://").get_dialect()(paramstyle="numeric_dollar")
    for _, statement in DECLARED:  # parameters are read as SQLAlchemy reads them
        expected = text(statement.sql).compile(dialect=dialect)
        assert statement.compiled == (expected.string, expected.positiontup or [])


class RunRow(NamedTuple):
    id: UUID
    attempt: int


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        (Statement("DELETE FROM ledger.runs WHERE nothing"), 'column "nothing" does not exist'),
        (Query(RunRow, "SELECT id FROM ledger.runs"), "attempt is missing"),
        (Query(RunRow, "SELECT id, kind AS attempt FROM ledger.runs"), "attempt is text"),
        (Query(UUID, "SELECT id, kind FROM ledger.runs"), "is not one column"),
    ],
)
async def test_a_statement_that_does_not_fit_the_schema_is_found(site, statement, fault):
    async with site.pool.acquire() as connection:
        (found,) = await faults_of(connection, statement)

    assert fault in found


async def test_a_row_takes_its_columns_by_name_and_ignores_the_others(site):
    query = Query(RunRow, "SELECT 'other' AS kind, 2 AS attempt, :id ::uuid AS id")

    async with site.store("admin").unit_of_work(None) as uow:
        assert await uow.one(query, id=UUID(int=1)) == RunRow(UUID(int=1), 2)
