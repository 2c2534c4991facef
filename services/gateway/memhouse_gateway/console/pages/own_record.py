"""About me: a person's say over what is held about them."""

from contextlib import suppress

from starlette.responses import Response

from memhouse.errors import NotFound, RateLimited
from memhouse.wire.json_codec import Json
from memhouse_gateway.console.own_actions import LIVE, OwnActions, own_actions
from memhouse_gateway.console.page_request import Done, Page, Visit, submits
from memhouse_gateway.console.sign_in import signed_out

MADE_PRIVATE = "What you said is now private. Anything that others said of it stays."


async def make_private(visit: Visit) -> Done:
    """The statement gets a new id if a shared one stays, on other sources."""
    own = (await visit.submit("MakePrivate"))["knowledge"]
    is_on_its_page = own and "knowledge_id" in visit.request.path_params
    return Done(MADE_PRIVATE, f"/console/knowledge/{own['id']}" if is_on_its_page else None)


SAY = {
    "consent": submits("GiveConsent", "Your consent is recorded."),
    "withdraw": submits("WithdrawConsent", "Your consent is withdrawn."),
    "private": make_private,
    "confirm": submits("Confirm", "You have confirmed it."),
    "contest": submits("Contest", "It is out of reads until it is decided or confirmed."),
    "redact": submits("Redact", "It is redacted, and its supporting words are masked."),
}


async def _offered(visit: Visit, knowledge: Json) -> OwnActions:
    """A list does not say who said a statement, so a live one's sources are looked up."""
    sources, is_known = [], knowledge["state"] not in LIVE or not knowledge["source_message_ids"]
    if not is_known:
        with suppress(NotFound, RateLimited):
            explained = await visit.ask("Explain", knowledge_id=knowledge["id"])
            sources, is_known = explained["explanation"]["sources"], True
    return own_actions(knowledge, sources, visit.me["person"]["peer_key"], in_record=is_known)


async def own_record(visit: Visit) -> Json:
    listed = await visit.page("ListOwnKnowledge")
    return listed | {"offered": {k["id"]: await _offered(visit, k) for k in listed["knowledge"]}}


async def change_password(visit: Visit) -> Response:
    await visit.submit("ChangePassword")
    return signed_out(visit.request, "Your password is changed. Sign in with the new one.")


PAGES = [Page("/me", "me", own_record, SAY | {"password": change_password})]
