"""Marks the results that contradict each other, and puts the one that was said later first."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar
from uuid import UUID

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MAX_CONTRADICTIONS = 10  # per statement
MAX_HOPS = 3  # from a statement to those that contradict it, and on to those that contradict them

Result = TypeVar("Result", pb.Candidate, pb.CardEntry)


class Contradiction(NamedTuple):
    """The statement `other_id` contradicts the statement or message `id`."""

    id: UUID
    other_id: UUID
    is_later: bool  # whether `other_id` was said later


# A statement that the reader may not see is left out, since a mark would reveal that it exists.
# A message is contradicted by the later statements that contradict those extracted from it.
SELECT_VISIBLE_CONTRADICTIONS = Query(
    Contradiction,
    f"""
    SELECT s.id, rival_id AS other_id, is_later FROM unnest(:ids ::uuid[]) AS s (id), LATERAL (
        SELECT rival_id, is_later FROM (
            SELECT rival_id, is_later, last_said_at FROM governance.contradictions
            WHERE knowledge_id = s.id
            UNION
            SELECT rival_id, is_later, last_said_at FROM governance.contradictions
            WHERE is_later AND knowledge_id = ANY (ARRAY(
                SELECT knowledge_id FROM governance.published_support WHERE observation_id = s.id))
        ) r WHERE (
            SELECT true FROM governance.knowledge_for(:reader, :scopes, :as_of)
            WHERE id = r.rival_id LIMIT 1)
        ORDER BY last_said_at DESC, rival_id DESC LIMIT {MAX_CONTRADICTIONS}) other
    """,
)


async def add_contradictions(
    uow: UnitOfWork,
    visibility: Mapping[str, object],
    results: Sequence[Result],
    contradicted_ids: Iterable[UUID],
    load: Callable[[list[UUID]], Awaitable[Sequence[Result]]],
) -> list[Result]:
    """Mark the contradicted results, and add the later statements that contradict them.

    `visibility` has the SQL parameters `reader`, `scopes` and `as_of`. `load` reads statements that
    are not among the results yet.
    """
    by_id, unmarked = {result.id: result for result in results}, list(contradicted_ids)
    for hops_left in range(MAX_HOPS, -1, -1):
        if not unmarked:
            break
        rows = await uow.rows(SELECT_VISIBLE_CONTRADICTIONS, **visibility, ids=unmarked)
        for row in rows:
            result = by_id[str(row.id)]
            marks = result.contradicted_by if row.is_later else result.contradicts
            marks.append(str(row.other_id))
        missing = {row.other_id for row in rows if row.is_later and str(row.other_id) not in by_id}
        added = await load(sorted(missing)) if missing and hops_left else ()
        by_id |= {result.id: result for result in added}
        unmarked = [UUID(result.id) for result in added]
    return later_first(results, by_id)


def later_first(results: Sequence[Result], by_id: Mapping[str, Result]) -> list[Result]:
    """Put before each result those of `by_id` that contradict it and were said later."""
    remaining = dict(by_id)

    def in_order(result_id: str) -> Iterator[Result]:
        if (result := remaining.pop(result_id, None)) is not None:
            for later_id in result.contradicted_by:
                yield from in_order(later_id)
            yield result

    return [each for result in results for each in in_order(result.id)]
