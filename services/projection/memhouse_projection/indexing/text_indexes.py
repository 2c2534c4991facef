"""Writes one page to all the indexes that need no embedder, in a few statements."""

import re
from collections.abc import Iterable, Mapping

from memhouse_projection.indexing.cards import CARD_INDEX
from memhouse_projection.indexing.entities import ENTITY_INDEX
from memhouse_projection.indexing.index import IndexWrite, ItemsByScope, item_keys
from memhouse_projection.indexing.keywords import KEYWORD_INDEX, keyword_write
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork

_INDEXES = (ENTITY_INDEX, CARD_INDEX)
_TABLES = [table for index in _INDEXES for table in index.tables]


def _combined(statements: Iterable[Statement]) -> Statement:
    """One statement that does them all. Each parameter's name ends with its statement's number."""
    parts = (re.sub(r"(?<!:):\w+", rf"\g<0>_{n}", each.sql) for n, each in enumerate(statements))
    return Statement(f"WITH {', '.join(f's{n} AS ({sql})' for n, sql in enumerate(parts))} SELECT")


def _numbered(parameters: Iterable[Mapping[str, object]]) -> dict[str, object]:
    return {f"{name}_{n}": each[name] for n, each in enumerate(parameters) for name in each}


DELETE_ENTRIES = _combined(table.delete_page for table in _TABLES)
INSERT_ENTRIES = _combined(_TABLES)


def text_write(pages: Mapping[str, ItemsByScope]) -> IndexWrite:
    """Compute the entries of each named index's items, and return a write that replaces them."""
    keys, arrays = [], []
    for index in _INDEXES:
        page = pages.get(index.name, {})
        keys += [item_keys(page)] * len(index.tables)
        arrays += [table.arrays(rows) for table, rows in index.entries(page).items()]
    write_keywords = keyword_write(page) if (page := pages.get(KEYWORD_INDEX.name, {})) else None

    async def write(uow: UnitOfWork) -> None:
        if write_keywords:
            await write_keywords(uow)
        await uow.execute(DELETE_ENTRIES, **_numbered(keys))
        await uow.execute(INSERT_ENTRIES, **_numbered(arrays))

    return write
