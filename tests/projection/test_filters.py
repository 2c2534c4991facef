"""Each search filter selects the same index entries in SQL and in NumPy."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from uuid import UUID

import numpy as np
import pytest
from pgvector import HalfVector

from memhouse_models.vector_space import VectorSpace
from memhouse_projection.filters import FILTERS, FilterArguments
from memhouse_projection.indexing.vectors import INSERT_VECTORS, VECTORS
from memhouse_projection.items import EVERYONE, EntryType
from memhouse_projection.search.candidate_mix import CandidateMix
from memhouse_projection.search.nearest_statements import NEAREST_ITEMS
from memhouse_projection.search.quantized_index import QuantizedIndex
from memhouse_projection.search.search_view import SearchView
from memhouse_projection.search.vector_candidates import QueryEmbedding, VectorSearch
from memhouse_rpc.read_access import ReadAccess

SCOPE_ID, EMBEDDER = UUID(int=1), "test:embedder"
QUERY = QueryEmbedding(VectorSpace(EMBEDDER, np.zeros(1), 0, False), np.ones(1))
MICROSECOND = timedelta(microseconds=1)
# One microsecond apart, around PostgreSQL's epoch and Unix's, and far from both.
TIMES = [
    datetime(year, 1, 1, tzinfo=UTC) + step * MICROSECOND
    for year in (2, 1970, 2000, 2024, 9999)
    for step in (-1, 0, 1)
]
# More than fit in one byte. They end in zero bytes, which NumPy strips from some types.
AUDIENCES = [EVERYONE, *(UUID(int=n << 64) for n in range(1, 400))]


def random_entry(rng):
    return {
        "scope_id": SCOPE_ID,
        "item_id": UUID(int=rng.getrandbits(128)),
        "passage": 0,
        "sketch": rng.randbytes(64),
        "embedding": HalfVector([1.0]).to_binary(),
        "type": rng.choice(list(EntryType)),
        "audience": rng.choice(AUDIENCES),
        "since": rng.choice(TIMES),
    }


def random_arguments(rng, entries):
    ids = [entry["item_id"] for entry in entries]
    zone = timezone(timedelta(hours=rng.randint(-11, 12)))
    return FilterArguments(
        types=rng.sample(list(EntryType), rng.choice([0, 1, 2, 3, 4, 5, 5])),
        audiences=rng.sample(AUDIENCES, rng.choice([1, 20, 200, len(AUDIENCES)])),
        as_of=rng.choice([None, rng.choice(TIMES), rng.choice(TIMES).astimezone(zone)]),
        item_ids=rng.choice([None, None, [], rng.sample(ids, len(ids) // 2)]),
    )


def passes(entry, arguments):
    return (
        entry["type"] in arguments.types
        and entry["audience"] in arguments.audiences
        and (arguments.as_of is None or entry["since"] <= arguments.as_of)
        and (arguments.item_ids is None or entry["item_id"] in arguments.item_ids)
    )


@pytest.mark.parametrize("seed", [1, 2])
async def test_sql_and_numpy_select_the_same_entries(site, idle_account, seed):
    rng, entries, index, counts = random.Random(seed), [], QuantizedIndex(), set()
    store, account_id = site.store("projection"), UUID(str(idle_account.id))
    everything = SearchView(store, account_id, ReadAccess(None, {SCOPE_ID: "/"}))
    for batch_size in (1, 100, 700):
        entries += (batch := [random_entry(rng) for _ in range(batch_size)])
        if batch_size == 700:  # the scope is now so large that its sketches are stored
            await site.pool.execute(
                "INSERT INTO projection.totals VALUES ($1, $2, $2, 2000, 0)", account_id, SCOPE_ID
            )
        async with store.unit_of_work(account_id) as uow:
            for _ in ("once", "again"):
                await uow.execute(INSERT_VECTORS, **VECTORS.arrays(batch), embedder=EMBEDDER)
            await uow.commit()
        sketches = (await index.load(everything, [SCOPE_ID], QUERY.space))[SCOPE_ID]

        for arguments in (random_arguments(rng, entries) for _ in range(40)):
            view = replace(everything, filters=arguments)
            given = await VectorSearch(view, index, [], {}).arguments(QUERY, 1, CandidateMix())
            in_sql = {each.id for each in await view.call(NEAREST_ITEMS, **given, size=999)}
            in_numpy = {UUID(bytes=i) for i in sketches.ids[sketches.mask(arguments)].tolist()}
            expected = {entry["item_id"] for entry in entries if passes(entry, arguments)}
            assert in_sql == in_numpy == expected, arguments
            counts.add(len(expected))

    stored = "SELECT length(sketch), count(*) FROM projection.vectors GROUP BY 1 ORDER BY 1"
    assert await site.rows(stored) == [(0, 101), (64, 700)]
    assert await site.value("SELECT count(DISTINCT serial) FROM projection.vectors") == 3
    assert len(counts) > 10, "The arguments should select many different sets."


def test_each_filter_has_one_argument():
    assert [*(each.parameter for each in FILTERS), "item_ids"] == list(FilterArguments._fields)


async def test_a_vector_is_updated_only_if_a_filtered_column_changes(site, account):
    vector = "SELECT serial, since FROM projection.vectors"

    async def index_again():
        await site.pool.execute("DELETE FROM projection.cursors WHERE index LIKE '%:%'")
        await account.say("Hello")  # queues the scope's refresh
        await site.settle()
        return (await site.rows(f"{vector} WHERE item_id = $1", message_id))[0]

    message_id = await account.say("I keep bees.")
    await site.settle()
    ((serial, since),) = await site.rows(vector)
    assert tuple(await index_again()) == (serial, since)

    await site.pool.execute("UPDATE projection.vectors SET since = '2001-01-01'")
    new_serial, new_since = await index_again()

    assert new_serial > serial  # so the quantized index loads it again
    assert new_since == since


async def test_one_items_many_near_passages_crowd_out_no_other(site, idle_account):
    rng, store, account_id = random.Random(1), site.store("projection"), UUID(str(idle_account.id))
    common = {"type": EntryType.MESSAGE, "audience": EVERYONE}
    long, *short = (
        random_entry(rng) | common | {"embedding": HalfVector([similarity]).to_binary()}
        for similarity in (0.9, 0.8, 0.7, 0.6)
    )
    entries = [*(long | {"passage": at} for at in range(48)), *short]
    async with store.unit_of_work(account_id) as uow:
        await uow.execute(INSERT_VECTORS, **VECTORS.arrays(entries), embedder=EMBEDDER)
        await uow.commit()
    access, filters = ReadAccess(None, {SCOPE_ID: "/"}), FilterArguments(audiences=[EVERYONE])
    view = SearchView(store, account_id, access, filters)
    given = await VectorSearch(view, QuantizedIndex(), [], {}).arguments(QUERY, 3, CandidateMix())

    found = await view.call(NEAREST_ITEMS, **given, size=3)

    assert [each.id for each in found] == [each["item_id"] for each in (long, *short[:2])]
