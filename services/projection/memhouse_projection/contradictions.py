"""Both sides of a contradiction are marked, and the one that was said later comes first."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar
from uuid import UUID

from sqlalchemy import text

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_store.unit_of_work import UnitOfWork

MOST_RIVALS = 10  # of one statement
MOST_STEPS = 3  # from a statement to its rivals, and on to theirs

Entry = TypeVar("Entry", pb.Candidate, pb.CardEntry)

# A rival that the reader may not see leaves no mark. A message has the later ones of its facts.
VISIBLE_RIVALS = text(f"""
    SELECT s.id, rival.* FROM unnest(:ids ::uuid[]) AS s (id), LATERAL (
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
        ORDER BY last_said_at DESC, rival_id DESC LIMIT {MOST_RIVALS}) rival
""")


async def with_rivals(
    uow: UnitOfWork,
    reader: Mapping[str, object],
    entries: Sequence[Entry],
    disputed: Iterable[UUID],
    read: Callable[[list[UUID]], Awaitable[Sequence[Entry]]],
) -> list[Entry]:
    """Mark the `disputed` entries, and bring in the later rivals that `read` gives."""
    known, unmarked = {entry.id: entry for entry in entries}, list(disputed)
    for step in range(MOST_STEPS, -1, -1):
        if not unmarked:
            break
        rows = await uow.rows(VISIBLE_RIVALS, **reader, ids=unmarked)
        for row in rows:
            entry = known[str(row.id)]
            (entry.contradicted_by if row.is_later else entry.contradicts).append(str(row.rival_id))
        missing = {row.rival_id for row in rows if row.is_later and str(row.rival_id) not in known}
        added = await read(sorted(missing)) if missing and step else ()
        known |= {entry.id: entry for entry in added}
        unmarked = [UUID(entry.id) for entry in added]
    return later_first(entries, known)


def later_first(entries: Sequence[Entry], known: Mapping[str, Entry]) -> list[Entry]:
    """Each entry is preceded by those of `known` that contradict it and were said later."""
    left = dict(known)

    def placed(entry_id: str) -> Iterator[Entry]:
        if (entry := left.pop(entry_id, None)) is not None:
            for rival_id in entry.contradicted_by:
                yield from placed(rival_id)
            yield entry

    return [each for entry in entries for each in placed(entry.id)]
