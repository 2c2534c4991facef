"""People, keys and their grants."""

from functools import partial

from memhouse.errors import InvalidArgument
from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import Action, Done, Page, Visit, submits
from memhouse_gateway.console.rendering import counted


def _grants(visit: Visit) -> list[Json]:
    """A row with no scope is unused. To the API, no grants would mean no change."""
    rows = zip(visit.form.getlist("grant_scope"), visit.form.getlist("grant_role"), strict=False)
    grants = [
        {"scope_path": scope_path} | ({"deny": True} if role == "deny" else {"role": role})
        for scope_path, role in rows
        if scope_path
    ]
    if not grants:
        raise InvalidArgument("Give at least one grant.")
    return grants


async def people(visit: Visit) -> Json:
    return await visit.page("ListPeople") | {"scopes": await visit.scopes()}


async def keys(visit: Visit) -> Json:
    return await visit.page("ListKeys") | {"scopes": await visit.scopes()}


async def with_grants(rpc: str, notice: str, visit: Visit) -> Done:
    await visit.submit(rpc, grants=_grants(visit))
    return Done(notice)


async def delete_person(visit: Visit) -> Done:
    count = (await visit.submit("DeletePerson"))["revoked_key_count"]
    revoked = f" Revoked {counted(count, 'key')} pinned to them." if count else ""
    return Done(f"Their sign-in is removed.{revoked} What is held about them stays.")


async def create_key(visit: Visit) -> Json:
    return await visit.submit("CreateKey", grants=_grants(visit))


async def rotate_key(visit: Visit) -> Json:
    return await visit.submit("RotateKey")


OF_PEOPLE: dict[str, Action] = {
    "create": partial(with_grants, "CreatePerson", "They can now sign in."),
    "update": partial(with_grants, "UpdatePerson", "The sign-in is saved."),
    "delete": delete_person,
}
OF_KEYS: dict[str, Action] = {
    "create": create_key,
    "update": partial(with_grants, "UpdateKey", "The key is saved."),
    "rotate": rotate_key,
    "revoke": submits("RevokeKey", "The key is revoked. It stops within 5 seconds."),
}

PAGES = [Page("/people", "people", people, OF_PEOPLE), Page("/keys", "keys", keys, OF_KEYS)]
