"""Marks the results that contradict each other, and puts the one that was said later first."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar
from uuid import UUID

from memhouse.projection.v1 import projection_pb2 as pb

MAX_HOPS = 3  # from a statement to those that contradict it, and on to those that contradict them

Result = TypeVar("Result", pb.Candidate, pb.CardEntry)


class Contradiction(NamedTuple):
    """The statement `other_id` contradicts the statement or message `id`."""

    id: UUID
    other_id: UUID
    is_later: bool  # whether `other_id` was said later


def add_contradictions(
    results: list[Result],
    contradictions: Sequence[Contradiction],
    result_of: Callable[[UUID], Result | None],
) -> list[Result]:
    """Mark the contradicted results, and add the later statements that contradict them.

    `result_of` gives a statement that is not among the results yet, unless it may not be added.
    """
    if not contradictions:
        return results
    of_item = defaultdict(list)
    for each in contradictions:
        of_item[str(each.id)].append(each)
    by_id, unmarked = {result.id: result for result in results}, results
    for hops_left in range(MAX_HOPS, -1, -1):
        missing = set()
        for result in unmarked:
            for _, other_id, is_later in of_item[result.id]:
                (result.contradicted_by if is_later else result.contradicts).append(str(other_id))
                if is_later and hops_left and str(other_id) not in by_id:
                    missing.add(other_id)
        unmarked = [added for added in map(result_of, sorted(missing)) if added is not None]
        by_id |= {result.id: result for result in unmarked}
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
