"""The keyword index: postings, and each audience's passage count and total length for BM25."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.filters import FILTERS, column_types
from memhouse_projection.indexing.index import IndexEntry, IndexTable, IndexWrite, common_values
from memhouse_projection.indexing.long_messages import passage_terms
from memhouse_projection.items import Item, passages_in, sample_key_of
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork


class _Total(NamedTuple):
    audience: UUID
    items: int


def _with_totals(change: Statement, sign: str) -> str:
    """Extend an INSERT or a DELETE of postings so that it also updates their totals."""
    return f"""
        WITH changed AS ({change.sql} RETURNING scope_id, draw, audience, item_length)
        INSERT INTO projection.totals AS t (scope_id, audience, items, length)
        SELECT scope_id, audience, {sign}count(*), {sign}sum(item_length)
        FROM (SELECT DISTINCT * FROM changed) passage GROUP BY scope_id, audience
        ON CONFLICT (scope_id, audience, account_id)
        DO UPDATE SET items = t.items + excluded.items, length = t.length + excluded.length
        RETURNING audience, items
    """


POSTINGS = IndexTable(
    "projection.postings",
    scope_id="uuid",
    term="text",
    item_id="uuid",
    draw="bigint",
    **column_types(FILTERS),
    frequency="integer",
    item_length="integer",
)
INSERT_POSTINGS = Statement(_with_totals(POSTINGS, "+"))
DELETE_POSTINGS = Query(_Total, _with_totals(POSTINGS.delete_items, "-"))
DELETE_TOTALS = Statement(
    "DELETE FROM projection.totals WHERE scope_id = :scope_id AND audience = ANY (:audiences)"
)


async def delete_postings(uow: UnitOfWork, scope_id: UUID, item_ids: Sequence[UUID]) -> None:
    totals = await uow.rows(DELETE_POSTINGS, scope_id=scope_id, ids=item_ids)
    if emptied := [total.audience for total in totals if not total.items]:
        await uow.execute(DELETE_TOTALS, scope_id=scope_id, audiences=emptied)


def _postings(scope_id: UUID, items: Sequence[Item]) -> list[IndexEntry]:
    postings: list[IndexEntry] = []
    for item in items:
        of_item, key = common_values(scope_id, item), sample_key_of(item.id)
        for at, (terms, length) in enumerate(passage_terms(passages_in(item.type, item.text))):
            for audience in item.audience:
                common = of_item | {"audience": audience, "draw": key + at, "item_length": length}
                postings += [common | {"term": t, "frequency": n} for t, n in terms.items()]
    return postings


@dataclass(frozen=True)
class KeywordIndex:
    """An inverted index, with one posting for each term, passage and audience."""

    name: str = "keywords"
    page_size: int = 500

    async def prepare(self, scope_id: UUID, items: Sequence[Item]) -> IndexWrite:
        postings = POSTINGS.arrays(await asyncio.to_thread(_postings, scope_id, items))

        async def write(uow: UnitOfWork) -> None:
            await delete_postings(uow, scope_id, [item.id for item in items])
            await uow.execute(INSERT_POSTINGS, **postings)

        return write


KEYWORD_INDEX = KeywordIndex()
