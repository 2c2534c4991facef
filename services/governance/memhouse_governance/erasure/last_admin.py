"""Refuses an erasure that would leave the Account without an admin."""

from typing import NamedTuple

from memhouse.errors import Conflict
from memhouse_governance.erasure.targets import ErasureTarget
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class _AllTheirs(NamedTuple):
    sign_ins: bool | None
    sign_ins_and_keys: bool | None


# Erasing a person takes their sign-in, and every key whose own Peer they are.
# Each column is null if there is no such admin to begin with.
ARE_ALL_ADMINS_THEIRS = Query(
    _AllTheirs,
    """
    SELECT bool_and(peer_id = :id) FILTER (WHERE signs_in) AS sign_ins,
           bool_and(peer_id IS NOT DISTINCT FROM :id) AS sign_ins_and_keys
    FROM admin.published_admins
""",
)


async def require_another_admin(uow: UnitOfWork, target: ErasureTarget) -> None:
    """Check again under the erasure lock, which everything that removes an admin also takes."""
    if target.type != "person":
        return
    theirs = await uow.one(ARE_ALL_ADMINS_THEIRS, id=target.id)
    if theirs.sign_ins:
        raise Conflict(
            "This is the Account's last admin who can sign in. Make another first.", "peer_key"
        )
    if theirs.sign_ins_and_keys:
        raise Conflict(
            "The Account's last admin key is this person's, and would go with them. "
            "Make another first.",
            "peer_key",
        )
