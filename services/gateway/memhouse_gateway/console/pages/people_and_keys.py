"""The pages that manage people's sign-ins, API keys and their grants."""

from functools import partial

from memhouse.errors import InvalidArgument
from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import Action, Page, PageRequest, Redirect, submit_action
from memhouse_gateway.console.rendering import pluralise


def _grants(page_request: PageRequest) -> list[Json]:
    """Read the form's grants, skipping rows without a scope.

    An empty list is refused, because the API would take it to mean no change.
    """
    rows = zip(
        page_request.form.getlist("grant_scope"),
        page_request.form.getlist("grant_role"),
        strict=False,
    )
    grants = [
        {"scope_path": scope_path} | ({"deny": True} if role == "deny" else {"role": role})
        for scope_path, role in rows
        if scope_path
    ]
    if not grants:
        raise InvalidArgument("Give at least one grant.")
    return grants


async def people(page_request: PageRequest) -> Json:
    return await page_request.list_page("ListPeople") | {
        "scopes": await page_request.readable_scopes()
    }


async def keys(page_request: PageRequest) -> Json:
    return await page_request.list_page("ListKeys") | {
        "scopes": await page_request.readable_scopes()
    }


async def with_grants(rpc: str, notice: str, page_request: PageRequest) -> Redirect:
    await page_request.call_with_form(rpc, grants=_grants(page_request))
    return Redirect(notice)


async def delete_person(page_request: PageRequest) -> Redirect:
    count = (await page_request.call_with_form("DeletePerson"))["revoked_key_count"]
    revoked = f" Revoked {pluralise(count, 'key')} pinned to them." if count else ""
    return Redirect(f"Their sign-in is removed.{revoked} What is held about them stays.")


async def create_key(page_request: PageRequest) -> Json:
    return await page_request.call_with_form("CreateKey", grants=_grants(page_request))


async def rotate_key(page_request: PageRequest) -> Json:
    return await page_request.call_with_form("RotateKey")


PEOPLE_ACTIONS: dict[str, Action] = {
    "create": partial(with_grants, "CreatePerson", "They can now sign in."),
    "update": partial(with_grants, "UpdatePerson", "The sign-in is saved."),
    "delete": delete_person,
}
KEY_ACTIONS: dict[str, Action] = {
    "create": create_key,
    "update": partial(with_grants, "UpdateKey", "The key is saved."),
    "rotate": rotate_key,
    "revoke": submit_action("RevokeKey", "The key is revoked. It stops within 5 seconds."),
}

PAGES = [
    Page("/people", "people", people, PEOPLE_ACTIONS),
    Page("/keys", "keys", keys, KEY_ACTIONS),
]
