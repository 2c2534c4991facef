"""The pages that manage people's sign-ins, API keys and their grants."""

from functools import partial

from memhouse.errors import InvalidArgument
from memhouse.wire.json_codec import Json
from memhouse_gateway.console.access_edits import KEY_SETTINGS, changes, typed_grants, with_changes
from memhouse_gateway.console.page_request import Action, Page, PageRequest, Redirect, submit_action
from memhouse_gateway.console.rendering import pluralise

UNCHANGED = Redirect("You changed nothing, so nothing was saved.", tone="warn")
MADE_AN_AGENT = (
    "Its Peer is new, and is now an agent, whose words give no facts, and who cannot sign in or be "
    "erased. If it is a person, pin the key, and then change its kind under Peers."
)


def _require_a_grant(page_request: PageRequest) -> list[Json]:
    """An empty list is refused, because the API would take it to mean no change."""
    if not (grants := typed_grants(page_request.form)):
        raise InvalidArgument("Give at least one grant.")
    return grants


async def people(page_request: PageRequest) -> Json:
    redraft = partial(with_changes, form=page_request.form)
    return await page_request.list_page("ListPeople") | {"with_changes": redraft}


async def create_person(page_request: PageRequest) -> Redirect:
    await page_request.call_with_form("CreatePerson", grants=_require_a_grant(page_request))
    return Redirect("They can now sign in.")


async def update_person(page_request: PageRequest) -> Redirect:
    _require_a_grant(page_request)
    changed, has_password = changes(page_request.form), bool(page_request.form_value("password"))
    if not (changed or has_password):
        return UNCHANGED
    await page_request.call_with_form("UpdatePerson", **changed)
    grants = "Their grants are saved." if changed else "Their grants are as they were."
    return Redirect("Their password is set, and they are signed out. " * has_password + grants)


async def delete_person(page_request: PageRequest) -> Redirect:
    count = (await page_request.call_with_form("DeletePerson"))["revoked_key_count"]
    revoked = f" Revoked {pluralise(count, 'key')} pinned to them." if count else ""
    return Redirect(f"Their sign-in is removed.{revoked} What is held about them stays.")


async def keys(page_request: PageRequest) -> Json:
    def redraft(key: Json) -> Json:
        return with_changes(key, page_request.form, *KEY_SETTINGS)

    return await page_request.list_page("ListKeys") | {"with_changes": redraft}


async def _makes_an_agent(page_request: PageRequest) -> bool:
    """Whether the form's key is unpinned, and its Peer does not exist yet."""
    peer_key = page_request.form_value("peer_key")
    if not peer_key or page_request.form_value("pinned") == "true":
        return False
    closest = await page_request.call("ListPeers", contains=peer_key[:256], page_size=1)
    return all(peer["peer_key"] != peer_key for peer in closest["peers"])


async def create_key(page_request: PageRequest) -> Json:
    warning = MADE_AN_AGENT * await _makes_an_agent(page_request)
    made = await page_request.call_with_form("CreateKey", grants=_require_a_grant(page_request))
    return made | {"warning": warning}


async def update_key(page_request: PageRequest) -> Redirect:
    _require_a_grant(page_request)
    if not (changed := changes(page_request.form, *KEY_SETTINGS)):
        return UNCHANGED
    makes_an_agent = await _makes_an_agent(page_request)
    seen = {name: page_request.form_value(name) for name in ("key_id", "version")}
    await page_request.call("UpdateKey", **seen, **changed)
    if makes_an_agent:
        return Redirect(f"The key is saved. {MADE_AN_AGENT}", tone="warn")
    return Redirect("The key is saved.")


async def rotate_key(page_request: PageRequest) -> Json:
    return await page_request.call_with_form("RotateKey")


PEOPLE_ACTIONS: dict[str, Action] = {
    "create": create_person,
    "update": update_person,
    "delete": delete_person,
}
KEY_ACTIONS: dict[str, Action] = {
    "create": create_key,
    "update": update_key,
    "rotate": rotate_key,
    "revoke": submit_action("RevokeKey", "The key is revoked. It stops within 2 seconds."),
}

PAGES = [
    Page("/people", "people", people, PEOPLE_ACTIONS),
    Page("/keys", "keys", keys, KEY_ACTIONS),
]
