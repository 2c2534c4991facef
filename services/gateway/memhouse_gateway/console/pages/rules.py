"""The gate rules."""

from memhouse.governance.v1.knowledge_pb2 import Sensitivity, Target
from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import MOST_LISTED, Page, Visit, submits
from memhouse_rpc.wire_values import enum_number


def _order(rule: Json) -> tuple[str, int, int]:
    target, sensitivity = (
        enum_number(Target, rule["target"]),
        enum_number(Sensitivity, rule["sensitivity"]),
    )
    return rule["scope_path"] or "", target, sensitivity


async def rules(visit: Visit) -> Json:
    listed = await visit.look("ListRules", page_size=MOST_LISTED)
    return listed | {"rules": sorted(listed["rules"], key=_order), "scopes": await visit.scopes()}


ACTIONS = {
    "set": submits("SetRule", "The rule is saved. It holds for decisions from now on."),
    "retire": submits("RetireRule", "The rule is retired. The next one up holds again."),
}

PAGES = [Page("/rules", "rules", rules, ACTIONS)]
