"""The segments of the keyword index, against a plain list of what was indexed."""

import math
import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import UUID

import numpy as np
import pytest

from memhouse_projection.filters import FilterArguments
from memhouse_projection.indexing import keyword_segments
from memhouse_projection.indexing.keywords import delete_postings, keyword_write
from memhouse_projection.items import EntryType, Item, ItemType, passages_in
from memhouse_projection.language.terms import terms_of
from memhouse_projection.search import segment_cache
from memhouse_projection.search.bm25 import K1, B
from memhouse_projection.search.candidate_mix import CandidateMix
from memhouse_projection.search.keyword_candidates import build_scorer, terms_in
from memhouse_projection.search.posting_lists import item_keys
from memhouse_projection.search.query_words import words_in
from memhouse_store.ids import new_id
from memhouse_store.sql import Query

ACCOUNT, SCOPE, ROOT, ORLA, BRAM, CHOIR, CLUB = (UUID(int=n) for n in range(1, 8))
WORDS = [a + b + c for a in "bdfgk" for b in ("ar", "ol", "um", "ix") for c in ("ak", "ot", "up")]
START = datetime(2026, 3, 1, tzinfo=UTC)
POSTINGS = Query(
    list[bytes], "SELECT projection.keyword_postings(:scopes, :audiences, :terms, :cached)"
)


def message(text, *audience, day=0):
    said_at, sessions = START + timedelta(days=day), [*{CHOIR, CLUB} & {*audience}]
    fields = dict.fromkeys(Item.__slots__) | {"said_at": said_at, "session_ids": sessions}
    fields |= {"id": new_id(), "type": ItemType.MESSAGE, "role": "user", "text": text}
    return Item(**fields | {"audience": frozenset(audience)})


async def index(site, page):
    async with site.store("projection").unit_of_work(ACCOUNT) as uow:
        await keyword_write(page)(uow)
        await uow.commit()


async def read(site, audiences, terms, cached=()):
    async with site.store("projection").unit_of_work(ACCOUNT) as uow:
        asked = {"audiences": audiences, "terms": terms, "cached": [*cached]}
        return await uow.one(POSTINGS, scopes=[SCOPE, ROOT], **asked)


def passages_of(item):
    return enumerate(map(terms_of, passages_in(item.type, item.text)))


@pytest.fixture
async def indexed(site, monkeypatch):
    """Items by scope and id, after many additions, changes and removals."""
    monkeypatch.setattr(keyword_segments, "BLOCK_BYTES", 200)
    draw, items = random.Random(1), {}

    def any_message():
        words = draw.choices(WORDS, range(len(WORDS), 0, -1), k=draw.choice([0, 3, 5, 9, 9, 400]))
        audience = draw.choice([[ORLA], [ORLA], [BRAM], [CHOIR], [CLUB], [ORLA, CHOIR], []])
        return message("The " + " ".join(words), *audience, day=draw.randrange(10))

    for _ in range(70):
        page = {SCOPE: [any_message() for _ in range(draw.choice([1, 1, 2, 6]))], ROOT: []}
        if draw.random() < 0.1:
            page[ROOT].append(page[SCOPE][0])
        earlier = [i for (scope, _), i in items.items() if scope == SCOPE]
        if earlier := [i for i in earlier if (ROOT, i.id) not in items]:
            old = draw.choice(earlier)
            page[SCOPE].append(draw.choice([old, old, replace(any_message(), id=old.id)]))
        await index(site, page)
        items |= {(scope, item.id): item for scope, each in page.items() for item in each}
    erased = [item_id for scope, item_id in items if scope == SCOPE][::5]
    async with site.store("projection").unit_of_work(ACCOUNT) as uow:
        await delete_postings(uow, SCOPE, erased)
        await uow.commit()
    return {key: item for key, item in items.items() if key[0] == ROOT or key[1] not in erased}


async def test_it_holds_exactly_what_was_indexed_and_scores_it_by_bm25(site, indexed):
    passages = [
        (scope, audience, item, at, terms, length)
        for (scope, _), item in indexed.items()
        for at, (terms, length) in passages_of(item)
        for audience in item.audience
        if terms
    ]
    stored = "SELECT scope_id, audience, item_id, passage, term, frequency, length, since FROM "
    assert Counter(await site.rows(stored + "projection.postings")) == Counter(
        (scope, audience, item.id, at, term, frequency, length, item.since)
        for scope, audience, item, at, terms, length in passages
        for term, frequency in terms.items()
    )
    totals = await site.rows("SELECT scope_id, audience, items, length FROM projection.totals")
    assert {row[:2]: row[2] for row in totals} == Counter(each[:2] for each in passages)
    assert sum(row[3] for row in totals) == sum(each[5] for each in passages)
    entries = "SELECT DISTINCT scope_id, item_id, audience, since FROM projection."
    assert {*await site.rows(entries + "keyword_items")} == {*await site.rows(entries + "postings")}
    assert await site.count("projection.recall_documents") == sum(
        bool(item.audience) for item in indexed.values()
    )
    assert await site.count("projection.keyword_segments") < 50
    assert await site.count("projection.keyword_blocks") == await site.value(
        "SELECT sum(blocks - 1) FROM projection.keyword_segments"
    )

    words, as_of = words_in(f"the {WORDS[0]} {WORDS[30]} {WORDS[59]}"), START + timedelta(days=7)
    packed = await read(site, [ORLA, CHOIR], terms_in(words))
    scorer = await build_scorer(
        words, terms_in(words), packed, [], FilterArguments(as_of=as_of), 500, 5000
    )
    visible = {
        (item.id, at): (terms, length)
        for _, audience, item, at, terms, length in passages
        if audience in (ORLA, CHOIR) and item.since <= as_of
    }
    best = Counter()
    for (item_id, _), (terms, length) in visible.items():
        score = 0
        for (term,) in (word.terms for word in words):
            having = sum(term in each for each, _ in visible.values())
            idf = math.log(1 + (500 - having + 0.5) / (having + 0.5))
            score += idf * terms[term] / (terms[term] + K1 * (1 - B + B * length / 10))
        best[item_id] = max(best[item_id], score)
    ids = [*{item_id for _, item_id in indexed}]
    keys = item_keys(np.array([each.bytes for each in ids], "V16"))
    scores = scorer.idf @ scorer.word_scores(scorer.best_passages(keys))
    assert [*scores] == pytest.approx([best[each] for each in ids])
    top = scorer.top(5, CandidateMix())
    assert [best[each.id] for each in top] == [score for _, score in best.most_common(5)]
    assert {each.type for each in top} == {EntryType.MESSAGE}


async def test_a_search_reads_nothing_of_other_people_or_of_groups_without_its_reader(site):
    await index(site, {SCOPE: [message("A crate", ORLA), message("A crate", CHOIR)]})
    before = await read(site, [ORLA, CHOIR], ["crate"])

    await index(site, {SCOPE: [message("A crate", BRAM), message("A crate", CLUB)]})

    assert before
    assert await read(site, [ORLA, CHOIR], ["crate"]) == before


async def test_a_second_search_reads_no_large_segments_items_again(site):
    for size in (2, 600, 3, 700, 1):
        await index(
            site, {SCOPE: [message("A box " + "crate" * (n < 3), ORLA) for n in range(size)]}
        )
    cache, whole = segment_cache.SegmentCache(), await read(site, [ORLA], ["crate"])
    assert cache.complete(whole, {}) == whole

    cached = cache.tables_in([SCOPE, ROOT])
    second = await read(site, [ORLA], ["crate"], cached)

    assert sum(map(len, second)) < 1000 < sum(map(len, whole))
    assert cache.complete(second, cached) == whole
    assert not cache.tables_in([ROOT])


async def test_a_posting_takes_a_few_bytes(site):
    draw = random.Random(1)
    await index(
        site, {SCOPE: [message(" ".join(draw.sample(WORDS, 40)), ORLA) for _ in range(200)]}
    )

    sizes = [
        await site.value(f"SELECT sum(pg_column_size(t.*)) FROM projection.keyword_{table} t")
        for table in ("items", "segments", "blocks")
    ]

    assert sum(sizes) < 9 * 40 * 200


async def test_an_unchanged_item_is_not_written_again_and_a_removed_one_leaves_no_row(site):
    item, rows = message("A crate", ORLA), "SELECT xmin::text FROM projection.keyword_segments"
    await index(site, {SCOPE: [item]})
    written = await site.rows(rows)

    await index(site, {SCOPE: [item]})
    assert await site.rows(rows) == written

    await index(site, {SCOPE: [replace(item, audience=frozenset())]})
    assert not [table for table in await site.tables() if await site.count(table)]
