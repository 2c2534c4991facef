"""The page that lists and edits the gate rules."""

from memhouse.governance.v1.knowledge_pb2 import Sensitivity, Target
from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import MAX_PAGE_SIZE, Page, PageRequest, submit_action
from memhouse_rpc.wire_values import enum_number


def _order(rule: Json) -> tuple[str, int, int]:
    target, sensitivity = (
        enum_number(Target, rule["target"]),
        enum_number(Sensitivity, rule["sensitivity"]),
    )
    return rule["scope_path"] or "", target, sensitivity


async def rules(page_request: PageRequest) -> Json:
    listed = await page_request.call_with_url("ListRules", page_size=MAX_PAGE_SIZE)
    return listed | {
        "rules": sorted(listed["rules"], key=_order),
        "scopes": await page_request.readable_scopes(),
    }


ACTIONS = {
    "set": submit_action("SetRule", "The rule is saved. It holds for decisions from now on."),
    "retire": submit_action("RetireRule", "The rule is retired. The next one up holds again."),
}

PAGES = [Page("/rules", "rules", rules, ACTIONS)]
