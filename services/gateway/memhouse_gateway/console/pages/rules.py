"""The gate rules."""

from memhouse_gateway.console.visit import MOST_LISTED, Json, Page, Visit, submits

TARGETS = ("peer", "scope", "account")
SENSITIVITIES = ("public", "internal", "personal", "restricted")


def _order(rule: Json) -> tuple[str, int, int]:
    target, sensitivity = TARGETS.index(rule["target"]), SENSITIVITIES.index(rule["sensitivity"])
    return rule["scope_path"] or "", target, sensitivity


async def rules(visit: Visit) -> Json:
    listed = await visit.look("ListRules", page_size=MOST_LISTED)
    return listed | {"rules": sorted(listed["rules"], key=_order), "scopes": await visit.scopes()}


ACTIONS = {
    "set": submits("SetRule", "The rule is saved. It holds for decisions from now on."),
    "retire": submits("RetireRule", "The rule is retired. The next one up holds again."),
}

PAGES = [Page("/rules", "rules", rules, ACTIONS)]
