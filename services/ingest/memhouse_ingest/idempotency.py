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


def _is_same(turn: Turn, stored_hash: bytes | None) -> bool:
    """An erased body's hash went with it. One that was stored with no address may gain one."""
    return stored_hash in (None, turn.request_hash(), turn.request_hash(addressed=False))


async def find_replays(uow: UnitOfWork, turns: Sequence[Turn]) -> Replays:
    keyed = [turn for turn in turns if turn.request_id]
    ids = {each for turn in keyed for each in (turn.request_id, turn.stored_request_id)}
    stored = await uow.rows(FIND, ids=list(ids)) if keyed else []
    first = {row.request_id: (row.id, row.request_hash) for row in stored}
    originals, differing = {}, set()
    for turn in keyed:
        found = first.get(turn.stored_request_id)
        # A relay, or release 0.1.0, may have stored a pinned caller's turn under the plain id.
        if not found and (plain := first.get(turn.request_id)) and _is_same(turn, plain[1]):
            found = plain
        if not found:
            first[turn.stored_request_id] = (turn.id, turn.request_hash())
            continue
        originals[turn.id], stored_hash = found
        if not _is_same(turn, stored_hash):
            if not turn.may_differ:
                field = f"{turn.place}request_id"
                raise Conflict(f"{field} was already used with a different body.", field)
            differing.add(turn.id)
    return Replays(originals, {row.id: row.warning for row in stored}, differing)
