"""A curator's queue."""

from functools import partial

from memhouse.errors import InvalidArgument
from memhouse.wire.catalogue import BY_NAME
from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import Action, Done, Page, Visit
from memhouse_gateway.console.rendering import counted
from memhouse_gateway.requests import from_text

DONE = {
    "approve": "Approved",
    "reject": "Rejected",
    "defer": "Deferred",
    "supersede": "Superseded",
    "edit": "Edited",
    "merge": "Merged",
    "promote": "Promoted",
}
REVISION = BY_NAME["Decide"].descriptor.input_type.fields_by_name["revision"]
IN_BULK = ("approve", "reject", "defer")


def _needs_consent(decided: Json) -> bool:
    return "consent" in (decided["knowledge"] or {"awaits": []})["awaits"]


async def decide(action: str, visit: Visit) -> Done:
    decided = await visit.submit("Decide", action=action)
    waits = " It now waits for its subject's consent." * _needs_consent(decided)
    to = None
    if "knowledge_id" in visit.request.path_params:  # it may have an heir, or have left their sight
        to = "/console/" + (
            f"knowledge/{decided['knowledge_id']}" if decided["knowledge"] else "review"
        )
    return Done(f"{DONE[action]}.{waits}", to)


async def decide_chosen(action: str, visit: Visit) -> Done:
    chosen = [str(each).partition(":") for each in visit.form.getlist("chosen")]
    if not chosen:
        raise InvalidArgument("Select at least one statement first.")
    decisions = [
        {"knowledge_id": knowledge_id, "action": action, "revision": from_text(REVISION, revision)}
        for knowledge_id, _, revision in chosen
    ]
    results = (await visit.ask("DecideBatch", decisions=decisions))["results"]
    decided = [result["decided"] for result in results if result["decided"]]
    notice = f"{DONE[action]} {counted(len(decided), 'statement')}."
    if waiting := sum(map(_needs_consent, decided)):
        notice += f" Waiting for consent: {waiting}."
    if errors := [result["error"] for result in results if result["error"]]:
        notice += f" Not decided: {len(errors)}. {' '.join(dict.fromkeys(errors))}"
    return Done(notice)


async def queue(visit: Visit) -> Json:
    return await visit.page("ListReviews") | {"scopes": await visit.scopes()}


DECISIONS: dict[str, Action] = {action: partial(decide, action) for action in DONE}
BULK = {f"{action}_chosen": partial(decide_chosen, action) for action in IN_BULK}

PAGES = [Page("/review", "review", queue, DECISIONS | BULK)]
