"""The review queue, where curators decide on statements."""

from functools import partial

from memhouse.errors import InvalidArgument
from memhouse.wire.catalogue import BY_NAME
from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import Action, Page, PageRequest, Redirect
from memhouse_gateway.console.rendering import pluralise
from memhouse_gateway.request_parsing import parse_text_value

PAST_TENSE = {
    "approve": "Approved",
    "reject": "Rejected",
    "defer": "Deferred",
    "supersede": "Superseded",
    "edit": "Edited",
    "merge": "Merged",
    "promote": "Promoted",
}
REVISION = BY_NAME["Decide"].descriptor.input_type.fields_by_name["revision"]
BULK_DECISIONS = ("approve", "reject", "defer")


def _needs_consent(decided: Json) -> bool:
    return "consent" in (decided["knowledge"] or {"awaits": []})["awaits"]


async def decide(action: str, page_request: PageRequest) -> Redirect:
    decided = await page_request.call_with_form("Decide", action=action)
    waits = " It now waits for its subject's consent." * _needs_consent(decided)
    to = None
    # On the statement's own page: it may now have a successor, or be hidden from the curator.
    if "knowledge_id" in page_request.request.path_params:
        to = "/console/" + (
            f"knowledge/{decided['knowledge_id']}" if decided["knowledge"] else "review"
        )
    return Redirect(f"{PAST_TENSE[action]}.{waits}", to)


async def decide_chosen(action: str, page_request: PageRequest) -> Redirect:
    chosen = [str(each).partition(":") for each in page_request.form.getlist("chosen")]
    if not chosen:
        raise InvalidArgument("Select at least one statement first.")
    decisions = [
        {
            "knowledge_id": knowledge_id,
            "action": action,
            "revision": parse_text_value(REVISION, revision),
        }
        for knowledge_id, _, revision in chosen
    ]
    results = (await page_request.call("DecideBatch", decisions=decisions))["results"]
    decided = [result["decided"] for result in results if result["decided"]]
    notice = f"{PAST_TENSE[action]} {pluralise(len(decided), 'statement')}."
    if waiting := sum(map(_needs_consent, decided)):
        notice += f" Waiting for consent: {waiting}."
    if errors := [result["error"] for result in results if result["error"]]:
        notice += f" Not decided: {len(errors)}. {' '.join(dict.fromkeys(errors))}"
    return Redirect(notice)


async def queue(page_request: PageRequest) -> Json:
    return await page_request.list_page("ListReviews") | {
        "scopes": await page_request.readable_scopes()
    }


DECISIONS: dict[str, Action] = {action: partial(decide, action) for action in PAST_TENSE}
BULK_ACTIONS = {f"{action}_chosen": partial(decide_chosen, action) for action in BULK_DECISIONS}

PAGES = [Page("/review", "review", queue, DECISIONS | BULK_ACTIONS)]
