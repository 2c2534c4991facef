"""Grants: the roles and denies on scopes that an API key or a person holds."""

from collections.abc import Iterable
from typing import Any

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.errors import Conflict, InvalidArgument
from memhouse_rpc.wire_values import enum_number, enum_word
from memhouse_store import scopes
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork

Grant = dict[str, Any]  # stored as JSON: a `scope_path`, and a `role` that is null for a deny

ADMIN_AT_ROOT: list[Grant] = [{"scope_path": scopes.ROOT, "role": "admin"}]

LOCK_ACCOUNT = Statement("SELECT FROM admin.accounts FOR NO KEY UPDATE")
HAS_ADMIN = Statement("SELECT true FROM admin.published_admins LIMIT 1")
HAS_ADMIN_WITH_SIGN_IN = Statement("SELECT true FROM admin.published_admins WHERE signs_in LIMIT 1")


def parse_grants(requested: Iterable[pb.Grant]) -> list[Grant]:
    grants: list[Grant] = []
    for index, grant in enumerate(requested):
        field = f"grants[{index}]"
        if bool(grant.role) == grant.deny:
            raise InvalidArgument(f"{field} must have either a role or deny.", field)
        path = scopes.parse(grant.scope_path, f"{field}.scope_path")
        grants.append({"scope_path": path, "role": enum_word(pb.Role, grant.role) or None})
    return grants


def grant_message(grant: Grant) -> pb.Grant:
    role = grant["role"]
    return pb.Grant(
        scope_path=grant["scope_path"],
        role=enum_number(pb.Role, role) if role else None,
        deny=not role,
    )


async def require_an_admin_left(uow: UnitOfWork, *, with_sign_in: bool = False) -> None:
    """Raise Conflict if the change just made in this transaction removed the last admin.

    The Account's row is locked first, so if two admins remove each other at once, the second
    fails. The unit of work must hold the erasure lock, since an erasure can remove an admin too.
    """
    await uow.execute(LOCK_ACCOUNT)
    if not await uow.exists(HAS_ADMIN_WITH_SIGN_IN if with_sign_in else HAS_ADMIN):
        last = "last admin" + " who can sign in" * with_sign_in
        raise Conflict(f"This is the Account's {last}. Make another first.")
