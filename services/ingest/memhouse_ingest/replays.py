"""A repeated `request_id` gets its first answer and stores nothing, also after an erasure."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import Conflict
from memhouse_ingest.turns import Turn
from memhouse_store.unit_of_work import UnitOfWork

FIND = text("""
    SELECT request_id, request_hash, id, warning FROM ingest.messages WHERE request_id = ANY (:ids)
    UNION ALL
    SELECT source, NULL, observation_id, 'erased' FROM ingest.erased_among(NULL, :ids)
""")


@dataclass(frozen=True, slots=True)
class Replays:
    originals: dict[UUID, UUID]  # for each turn that repeats a message, that message
    warnings: dict[UUID, str | None]  # of the originals that are already stored
    differing: set[UUID]  # the turns whose body is not their original's


async def find_replays(uow: UnitOfWork, turns: Sequence[Turn]) -> Replays:
    keyed = [turn for turn in turns if turn.request_id]
    stored = await uow.rows(FIND, ids=[turn.request_id for turn in keyed]) if keyed else []
    first = {row.request_id: (row.id, row.request_hash) for row in stored}
    originals, differing = {}, set()
    for turn in keyed:
        body = turn.request_hash()
        first_id, first_body = first.get(turn.request_id) or (None, body)
        # An erased body's hash went with it. One that was stored with no address may gain one.
        if first_body not in (body, None) and first_body != turn.request_hash(addressed=False):
            if not turn.may_differ:
                field = f"{turn.place}request_id"
                raise Conflict(f"{field} was already used with a different body.", field)
            differing.add(turn.id)
        if first_id:
            originals[turn.id] = first_id
        else:
            first[turn.request_id] = (turn.id, body)
    return Replays(originals, {row.id: row.warning for row in stored}, differing)
