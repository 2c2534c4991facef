"""Generates row ids: time-ordered UUIDs, and deterministic ones for chunks."""

from collections.abc import Callable
from uuid import UUID, uuid5

from asyncpg.pgproto import pgproto
from uuid_utils import uuid7

# asyncpg's UUID subclass is several times quicker to make, to hash and to send.
as_uuid: Callable[[bytes | str], UUID] = pgproto.UUID  # type: ignore[assignment]


def new_id() -> UUID:
    """Return an id that sorts after every earlier one from this process."""
    return as_uuid(uuid7().bytes)


def chunk_id(version_id: UUID, position: int) -> UUID:
    return uuid5(version_id, str(position))
