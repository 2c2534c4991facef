"""Detects a repeated `request_id`, which gets its first answer and stores nothing.

This holds after the message was erased too, so a retry cannot bring it back.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse.errors import Conflict
from memhouse_ingest.turns import Turn


class StoredRequest(NamedTuple):
    """A request id that was used before, and the message that it stored."""

    request_id: str
    request_hash: bytes | None  # None if the message was erased
    id: UUID
    warning: str | None
    owner_key: str | None  # of the message's session. Empty for a group, and None once erased.


def _other_ids(turn: Turn) -> list[str]:
    """The ids besides `stored_request_id` under which an earlier request may have stored it.

    Release 0.1.0 stored an id as it came. A resent history may have changed `group`, or have gained
    `with_peer_key`.
    """
    if not turn.request_id:
        return []
    may_have_moved = (turn.may_differ or turn.group) and not turn.pinned
    keys = dict.fromkeys((turn.person_key, turn.peer_key, "") if may_have_moved else ())
    return [turn.request_id, *map(turn.request_id_of, keys)]


def request_ids_of(turns: Sequence[Turn]) -> set[str]:
    """The ids under which the turns may have been stored before."""
    return {each for turn in turns for each in (turn.stored_request_id, *_other_ids(turn)) if each}


@dataclass(frozen=True, slots=True)
class Replays:
    """Which of some turns repeat an earlier request. Turns are identified by their ids."""

    originals: dict[UUID, UUID]  # for each turn that repeats a message, that message
    warnings: dict[UUID, str | None]  # of the originals that are already stored
    differing: set[UUID]  # the turns whose body is not their original's


def _has_same_body(turn: Turn, stored_hash: bytes | None) -> bool:
    """An erased message has no hash left, and matches any body.

    A retry may also add `group` or `with_peer_key` to a message that was stored with neither.
    """
    return stored_hash in (None, turn.request_hash(), turn.request_hash(addressed=False))


def _is_original(stored: StoredRequest, turn: Turn) -> bool:
    """Whether a message under one of `_other_ids` is this turn's, and not somebody else's."""
    if stored.request_hash in (None, turn.request_hash()):
        return True
    if stored.owner_key and not turn.group:
        return stored.owner_key in (turn.peer_key, turn.with_peer_key)
    return _has_same_body(turn, stored.request_hash) or (turn.may_differ and not turn.pinned)


def find_replays(turns: Sequence[Turn], stored: Sequence[StoredRequest]) -> Replays:
    """Compare the turns with stored messages, and with earlier turns among themselves."""
    with_id = [turn for turn in turns if turn.request_id]
    first_use: dict[str | None, tuple[UUID, bytes | None]] = {
        row.request_id: (row.id, row.request_hash) for row in stored
    }
    by_id = {row.request_id: row for row in stored}
    originals, differing = {}, set()
    for turn in with_id:
        original = first_use.get(turn.stored_request_id)
        if not original and stored:
            others = (by_id[each] for each in _other_ids(turn) if each in by_id)
            original = next(((o.id, o.request_hash) for o in others if _is_original(o, turn)), None)
        if not original:
            first_use[turn.stored_request_id] = (turn.id, turn.request_hash())
            continue
        originals[turn.id], stored_hash = original
        if not _has_same_body(turn, stored_hash):
            if not turn.may_differ:
                field = f"{turn.field_prefix}request_id"
                raise Conflict(f"{field} was already used with a different body.", field)
            differing.add(turn.id)
    return Replays(originals, {row.id: row.warning for row in stored}, differing)
