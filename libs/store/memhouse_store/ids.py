"""Row ids."""

from uuid import UUID, uuid5

from uuid_utils.compat import uuid7


def new_id() -> UUID:
    """Return an id that sorts after every earlier one from this process."""
    return uuid7()


def chunk_id(version_id: UUID, position: int) -> UUID:
    return uuid5(version_id, str(position))
