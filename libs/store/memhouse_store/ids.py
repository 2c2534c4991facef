"""Row ids."""

from uuid import UUID

from uuid_utils.compat import uuid7


def new_id() -> UUID:
    """Return an id that sorts after every earlier one from this process."""
    return uuid7()
