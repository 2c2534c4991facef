"""The keyword index: postings, and the totals that BM25 needs."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse_projection.indexing.index import Entry, Write
from memhouse_projection.items import Item, draw_of
from memhouse_projection.language.terms import terms_of
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.unit_of_work import UnitOfWork


def _counted(change: str, sign: str) -> str:
    """A statement that changes postings, with its effect on their totals."""
    return f"""
        WITH changed AS ({change} RETURNING scope_id, item_id, audience, item_length)
        INSERT INTO projection.totals AS t (scope_id, audience, items, length)
        SELECT scope_id, audience, {sign}count(*), {sign}sum(item_length)
        FROM (SELECT DISTINCT * FROM changed) item GROUP BY scope_id, audience
        ON CONFLICT (scope_id, audience, account_id)
        DO UPDATE SET items = t.items + excluded.items, length = t.length + excluded.length
        RETURNING audience, items
    """


POSTINGS = BulkInsert(
    "projection.postings",
    scope_id="uuid",
    term="text",
    item_id="uuid",
    draw="bigint",
    audience="uuid",
    since="timestamptz",
    type="smallint",
    frequency="integer",
    item_length="integer",
)
ADD = text(_counted(POSTINGS.sql, "+"))
DROP = text(
    _counted(
        "DELETE FROM projection.postings WHERE item_id = ANY (:ids) AND scope_id = :scope_id", "-"
    )
)
DROP_TOTALS = text(
    "DELETE FROM projection.totals WHERE scope_id = :scope_id AND audience = ANY (:audiences)"
)


async def drop_postings(uow: UnitOfWork, scope_id: UUID, item_ids: Sequence[UUID]) -> None:
    totals = await uow.rows(DROP, scope_id=scope_id, ids=item_ids)
    if emptied := [total.audience for total in totals if not total.items]:
        await uow.execute(DROP_TOTALS, scope_id=scope_id, audiences=emptied)


def _postings(scope_id: UUID, items: Sequence[Item]) -> list[Entry]:
    postings: list[Entry] = []
    for item in items:
        terms, length = terms_of(item.text)
        own = {
            "scope_id": scope_id,
            "item_id": item.id,
            "draw": draw_of(item.id),
            "type": item.type,
            "since": item.since,
        }
        for audience in item.audience:
            shared = own | {"audience": audience, "item_length": length}
            postings += [shared | {"term": t, "frequency": n} for t, n in terms.items()]
    return postings


@dataclass(frozen=True)
class KeywordIndex:
    name: str = "keywords"
    page_size: int = 500

    async def prepare(self, scope_id: UUID, items: Sequence[Item]) -> Write:
        postings = POSTINGS.arrays(await asyncio.to_thread(_postings, scope_id, items))

        async def write(uow: UnitOfWork) -> None:
            await drop_postings(uow, scope_id, [item.id for item in items])
            await uow.execute(ADD, **postings)

        return write


KEYWORDS = KeywordIndex()
