"""A pytest plugin that holds the product's SQL to its declarations, in every test.

It lists each statement as it is declared, for tests/store/test_statements.py to prepare. It also
checks what preparing cannot: that no SQL is put together at run time, and that a column is NULL
only where its row type allows None.
"""

import sys
from functools import cache
from types import NoneType
from typing import Any, get_args, get_type_hints

from memhouse_store.sql import Query, Statement, field_names

DECLARED = []  # (module, statement)

_init, _fetch = Statement.__init__, Query.fetch


def _declaring_module():
    """The product's module that is being imported, or None if a test made the statement."""
    frame = sys._getframe(2)
    while frame.f_globals["__name__"].startswith("memhouse_store.") and frame.f_code.co_name in (
        "__init__",
        "returning",
    ):
        frame = frame.f_back
    if not frame.f_globals["__name__"].startswith("memhouse"):
        return None
    while frame.f_code.co_name != "<module>":
        frame = frame.f_back
        assert frame, "A statement must be declared at module level."
    name = frame.f_globals["__name__"]
    assert name.startswith("memhouse"), "A statement must be declared at module level."
    return name


def _listing_init(self, sql):
    _init(self, sql)
    if module := _declaring_module():
        DECLARED.append((module, self))


@cache
def _never_null(row_type):
    hints = get_type_hints(row_type) if field_names(row_type) else {}
    return [
        name
        for name in field_names(row_type)
        if hints[name] is not Any and NoneType not in get_args(hints[name])
    ]


async def _checking_fetch(self, connection, parameters):
    rows = await _fetch(self, connection, parameters)
    if not field_names(self.row_type) and None in rows:
        _fail(f"A column of {self.row_type.__name__} is NULL in: {self.sql}")
    for name in _never_null(self.row_type):
        if any(getattr(row, name) is None for row in rows):
            _fail(f"{self.row_type.__qualname__}.{name} is NULL, and its type does not allow None.")
    return rows


def _fail(message):
    print(message, file=sys.stderr)  # the product logs an exception without its text
    raise AssertionError(message)


Statement.__init__, Query.fetch = _listing_init, _checking_fetch
