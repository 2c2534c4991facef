"""Grants, as keys and people hold them."""

from collections.abc import Iterable

from sqlalchemy import text

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.errors import Conflict, InvalidArgument
from memhouse_rpc.wire_values import enum_number, enum_word
from memhouse_store import scopes
from memhouse_store.unit_of_work import UnitOfWork

Grant = dict[str, str | None]  # a scope_path and a role. A deny has no role.

ADMIN_AT_ROOT: list[Grant] = [{"scope_path": scopes.ROOT, "role": "admin"}]

TAKE_TURNS = text("SELECT FROM admin.accounts FOR NO KEY UPDATE")
AN_ADMIN = text("SELECT true FROM admin.published_admins LIMIT 1")
AN_ADMIN_IN_PERSON = text("SELECT true FROM admin.published_admins WHERE signs_in LIMIT 1")


def read_grants(sent: Iterable[pb.Grant]) -> list[Grant]:
    grants: list[Grant] = []
    for at, grant in enumerate(sent):
        place = f"grants[{at}]"
        if bool(grant.role) == grant.deny:
            raise InvalidArgument(f"{place} must have either a role or deny.", place)
        path = scopes.parse(grant.scope_path, f"{place}.scope_path")
        grants.append({"scope_path": path, "role": enum_word(pb.Role, grant.role) or None})
    return grants


def grant_message(grant: dict[str, str]) -> pb.Grant:
    role = grant["role"]
    return pb.Grant(
        scope_path=grant["scope_path"],
        role=enum_number(pb.Role, role) if role else None,
        deny=not role,
    )


async def require_an_admin_left(uow: UnitOfWork, *, in_person: bool = False) -> None:
    """Call this after the change. Of two who remove each other, the second then fails.

    The unit of work must hold the erasure lock, since an erasure can remove an admin too.
    """
    await uow.execute(TAKE_TURNS)
    if not await uow.row(AN_ADMIN_IN_PERSON if in_person else AN_ADMIN):
        last = "last admin" + " who can sign in" * in_person
        raise Conflict(f"This is the Account's {last}. Make another first.")
