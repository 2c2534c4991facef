"""The keyword index: its segments, and each audience's passage count and total length for BM25.

A write adds one segment to each *pool* that it touches. A pool is a scope's segments for one
audience, so a search reads nothing of other people's. Group sessions are the exception: they share
one pool, because a reader may be in thousands of them.

The same write replaces the items' recall documents, which say what is in the segments.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memhouse_projection.indexing.index import IndexWrite, item_keys
from memhouse_projection.indexing.keyword_segments import (
    ITEM,
    MERGE_FACTOR,
    TIER_SIZES,
    Segment,
    TokenizedItem,
    microseconds_of,
)
from memhouse_projection.indexing.long_messages import passage_terms
from memhouse_projection.indexing.recall_documents import RECALL_DOCUMENTS, recall_document
from memhouse_projection.items import Item, passages_in
from memhouse_store.bulk_insert import array_literal
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

GROUPS = UUID(int=2**128 - 1)  # the pool of group sessions
MAX_INLINE_BYTES = 2**14  # of stored blocks. Rewriting this much is quicker than using a thread.

Pool = tuple[UUID, UUID]  # a scope, and an audience or GROUPS
Arrays = dict[str, list[object]]  # a statement's parameters


class _Entry(NamedTuple):
    """An item that is indexed for one audience."""

    scope_id: UUID
    item_id: UUID
    audience: UUID
    fingerprint: int


class _SegmentKey(NamedTuple):
    scope_id: UUID
    pool: UUID
    id: UUID


class _SegmentItems(NamedTuple):
    scope_id: UUID
    pool: UUID
    id: UUID
    audiences: list[UUID]
    items: bytes


class _StoredSegment(NamedTuple):
    scope_id: UUID
    pool: UUID
    audiences: list[UUID]
    items: bytes
    lengths: bytes
    blocks: list[str]

    def unpack(self) -> Segment:
        return Segment.unpack(self.audiences, self.items, self.lengths, self.blocks)


# It returns the entries that the items have in the segments.
DELETE_DOCUMENTS = Query(
    _Entry,
    """
    WITH deleted AS (
        DELETE FROM projection.recall_documents
        WHERE item_id = ANY (:ids) AND (item_id, scope_id) IN (
            SELECT * FROM unnest(:ids ::uuid[], :scope_ids ::uuid[])) IS TRUE
        RETURNING *)
    SELECT scope_id, item_id, unnest(coalesce(keyword_audiences, ARRAY[audience])) AS audience,
           fingerprint
    FROM deleted WHERE fingerprint IS NOT NULL
    """,
)
_INSERT_SEGMENTS = """
    segments AS (
        INSERT INTO projection.keyword_segments
            (scope_id, pool, id, tier, blocks, audiences, items, lengths, postings)
        SELECT scope_id, pool, id, tier, blocks, audiences::uuid[], items, lengths, postings::jsonb
        FROM unnest(:scopes ::uuid[], :pools ::uuid[], :ids ::uuid[], :tiers ::smallint[],
                    :block_counts ::smallint[], :audiences ::text[], :items ::bytea[],
                    :lengths ::bytea[], :first_blocks ::text[])
            AS s (scope_id, pool, id, tier, blocks, audiences, items, lengths, postings)
    ), blocks AS (
        INSERT INTO projection.keyword_blocks (segment_id, number, postings)
        SELECT segment_id, number, postings::jsonb
        FROM unnest(:block_segments ::uuid[], :block_numbers ::smallint[], :blocks ::text[])
            AS b (segment_id, number, postings)
    ), totals AS (
        INSERT INTO projection.totals AS t (scope_id, audience, items, length)
        SELECT scope_id, audience, sum(items), sum(length)
        FROM unnest(:total_scopes ::uuid[], :total_audiences ::uuid[], :total_items ::bigint[],
                    :total_lengths ::bigint[]) AS change (scope_id, audience, items, length)
        GROUP BY 1, 2 ON CONFLICT (scope_id, audience, account_id)
        DO UPDATE SET items = t.items + excluded.items, length = t.length + excluded.length)
"""
_SEGMENT_PARAMETERS = """scopes pools ids tiers block_counts audiences items lengths first_blocks
    block_segments block_numbers blocks total_scopes total_audiences total_items total_lengths"""
INSERT_SEGMENTS = Statement(f"WITH {_INSERT_SEGMENTS} SELECT")
# It returns the segments to merge: in each pool, those of the lowest tier that was full.
INSERT_ITEMS = Query(
    _SegmentKey,
    f"""
    WITH documents AS ({RECALL_DOCUMENTS.sql}), {_INSERT_SEGMENTS}
    SELECT scope_id, pool, unnest(ids[1:{MERGE_FACTOR}]) AS id
    FROM unnest(:scopes, :pools) AS p (scope_id, pool), LATERAL (
        SELECT array_agg(id) AS ids FROM projection.keyword_segments
        WHERE scope_id = p.scope_id AND pool = p.pool AND tier < {len(TIER_SIZES)}
        GROUP BY tier HAVING count(*) >= {MERGE_FACTOR} ORDER BY tier LIMIT 1) full_tier
    """,
)
TAKE_SEGMENTS = Query(
    _StoredSegment,
    """
    WITH segments AS (
        DELETE FROM projection.keyword_segments
        WHERE scope_id = ANY (:scopes) AND pool = ANY (:pools) AND id = ANY (:ids) RETURNING *
    ), blocks AS (
        DELETE FROM projection.keyword_blocks WHERE segment_id = ANY (:ids) RETURNING *)
    SELECT scope_id, pool, audiences, items, lengths, postings::text || others AS blocks
    FROM segments LEFT JOIN (
        SELECT segment_id AS id, array_agg(postings::text) AS others FROM blocks GROUP BY 1
    ) b USING (id) ORDER BY id
    """,
)
SELECT_SEGMENTS_OF_AUDIENCES = Query(
    _SegmentItems,
    f"""
    SELECT segment.* FROM (
        SELECT scope_id, array_agg(DISTINCT audience) AS wanted
        FROM unnest(:scopes ::uuid[], :audiences ::uuid[]) AS entry (scope_id, audience) GROUP BY 1
    ) d, LATERAL (
        SELECT scope_id, pool, id, audiences, items FROM projection.keyword_segments
        WHERE scope_id = d.scope_id AND pool = ANY (wanted || '{GROUPS}'::uuid)
          AND audiences && wanted OFFSET 0) segment
    """,
)
DELETE_EMPTY_TOTALS = Statement("""
    DELETE FROM projection.totals
    WHERE scope_id = ANY (:scopes) AND audience = ANY (:audiences) AND items = 0
""")
DELETE_SEGMENTS_OF_SCOPE = Statement("""
    WITH segments AS (
        DELETE FROM projection.keyword_segments WHERE scope_id = :scope_id RETURNING id)
    DELETE FROM projection.keyword_blocks WHERE segment_id = ANY (ARRAY(SELECT id FROM segments))
""")


def _arrays(
    segments: Iterable[tuple[Pool, Segment]],
    counted: Iterable[tuple[Pool, Segment]] = (),
    sign: int = 1,
) -> Arrays:
    """The parameters that insert `segments`, and add `counted` to the totals or subtract them."""
    arrays: Arrays = {name: [] for name in _SEGMENT_PARAMETERS.split()}

    def add(**values: object) -> None:
        for name, value in values.items():
            arrays[name].append(value)

    for (scope_id, pool), segment in segments:
        segment_id, blocks = new_id(), segment.blocks()
        add(scopes=scope_id, pools=pool, ids=segment_id, tiers=segment.tier)
        add(audiences=array_literal(segment.audiences))
        add(items=segment.items.tobytes(), lengths=segment.lengths.tobytes())
        add(block_counts=len(blocks), first_blocks=blocks[0])
        for number, block in enumerate(blocks[1:], 1):
            add(block_segments=segment_id, block_numbers=number, blocks=block)
    for (scope_id, _), segment in counted:
        for audience, passages, length in segment.totals():
            add(total_scopes=scope_id, total_audiences=audience)
            add(total_items=sign * passages, total_lengths=sign * length)
    return arrays


async def _rewrite(
    uow: UnitOfWork,
    keys: Sequence[_SegmentKey | _SegmentItems],
    replacement: Callable[[list[_StoredSegment]], Arrays],
) -> None:
    stored = await uow.rows(
        TAKE_SEGMENTS,
        scopes=[*{key.scope_id for key in keys}],
        pools=[*{key.pool for key in keys}],
        ids=[key.id for key in keys],
    )
    is_small = sum(len(block) for each in stored for block in each.blocks) <= MAX_INLINE_BYTES
    arrays = replacement(stored) if is_small else await asyncio.to_thread(replacement, stored)
    await uow.execute(INSERT_SEGMENTS, **arrays)


def _merged(stored: Sequence[_StoredSegment]) -> Arrays:
    pools: defaultdict[Pool, list[Segment]] = defaultdict(list)
    for each in stored:
        pools[each.scope_id, each.pool].append(each.unpack())
    return _arrays((pool, Segment.merge(segments)) for pool, segments in pools.items())


async def _remove(uow: UnitOfWork, entries: Collection[_Entry]) -> None:
    """Write each segment that holds one of them again, so that none of their terms is left."""
    scopes, _, audiences, _ = zip(*entries, strict=True)
    ids_by_audience: defaultdict[Pool, set[bytes]] = defaultdict(set)
    for entry in entries:
        ids_by_audience[entry.scope_id, entry.audience].add(entry.item_id.bytes)

    def is_removed(segment: _SegmentItems | _StoredSegment) -> NDArray[np.bool]:
        items = np.frombuffer(segment.items, ITEM)
        removed = [ids_by_audience[segment.scope_id, each] for each in segment.audiences]
        pairs = zip(items["id"].tolist(), items["audience"].tolist(), strict=True)
        return np.array([item_id in removed[at] for item_id, at in pairs], np.bool)

    def remainders(stored: Sequence[_StoredSegment]) -> Arrays:
        parts = [((each.scope_id, each.pool), each.unpack(), is_removed(each)) for each in stored]
        kept = [(pool, segment.only(~gone)) for pool, segment, gone in parts if not gone.all()]
        return _arrays(kept, [(pool, segment.only(gone)) for pool, segment, gone in parts], -1)

    segments = await uow.rows(SELECT_SEGMENTS_OF_AUDIENCES, scopes=scopes, audiences=audiences)
    holding = await asyncio.to_thread(lambda: [s for s in segments if is_removed(s).any()])
    await _rewrite(uow, holding, remainders)
    await uow.execute(DELETE_EMPTY_TOTALS, scopes=[*{*scopes}], audiences=[*{*audiences}])


async def delete_postings(uow: UnitOfWork, scope_id: UUID, item_ids: Sequence[UUID]) -> None:
    """Their recall documents are deleted too."""
    scope_ids = [scope_id] * len(item_ids)
    if entries := await uow.rows(DELETE_DOCUMENTS, ids=item_ids, scope_ids=scope_ids):
        await _remove(uow, entries)


def _tokenize(item: Item) -> Iterator[tuple[UUID, TokenizedItem]]:
    """The item for each of its audiences, with that audience's pool."""
    passages = passage_terms(passages_in(item.type, item.text)) if item.audience else []
    if any(terms for terms, _ in passages):
        entry_type, since = item.entry_type, item.since
        indexed = f"{entry_type} {microseconds_of(since)} {item.text}".encode()
        fingerprint = int.from_bytes(blake2b(indexed, digest_size=8).digest(), signed=True)
        for audience in item.audience:
            pool = GROUPS if audience in item.session_ids else audience
            yield pool, TokenizedItem(item.id, audience, entry_type, since, fingerprint, passages)


def _insertion(entries: Mapping[_Entry, tuple[UUID, TokenizedItem]]) -> Arrays:
    pools: defaultdict[Pool, list[TokenizedItem]] = defaultdict(list)
    for entry, (pool, item) in entries.items():
        pools[entry.scope_id, pool].append(item)
    segments = [(pool, Segment.build(items)) for pool, items in pools.items()]
    return _arrays(segments, segments)


def keyword_write(page: Mapping[UUID, Sequence[Item]]) -> IndexWrite:
    """Tokenize each scope's items, and return a write that replaces their postings."""
    wanted = {
        _Entry(scope_id, each.id, each.audience, each.fingerprint): (pool, each)
        for scope_id, items in page.items()
        for item in items
        for pool, each in _tokenize(item)
    }
    insertion = _insertion(wanted)
    fingerprints = {(entry.scope_id, entry.item_id): entry.fingerprint for entry in wanted}
    documents = [
        recall_document(scope_id, item, fingerprints.get((scope_id, item.id)))
        for scope_id, items in page.items()
        for item in items
        if item.audience
    ]
    document_arrays = RECALL_DOCUMENTS.arrays(documents)

    async def write(uow: UnitOfWork) -> None:
        stored = set(await uow.rows(DELETE_DOCUMENTS, **item_keys(page)))
        if outdated := stored - wanted.keys():
            await _remove(uow, outdated)
        if not documents:
            return
        new = {entry: each for entry, each in wanted.items() if entry not in stored}
        arrays = insertion if len(new) == len(wanted) else await asyncio.to_thread(_insertion, new)
        if full_tiers := await uow.rows(INSERT_ITEMS, **arrays, **document_arrays):
            await _rewrite(uow, full_tiers, _merged)

    return write


@dataclass(frozen=True)
class KeywordIndex:
    """An inverted index, with one posting for each term, passage and audience."""

    name: str = "keywords"
    page_size: int = 500

    async def prepare(self, scope_id: UUID, items: Sequence[Item]) -> IndexWrite:
        return await asyncio.to_thread(keyword_write, {scope_id: items})


KEYWORD_INDEX = KeywordIndex()
