"""Each role's model, the daily budget, and token usage over time."""

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.outcome import Outcome, tone_of
from memhouse_gateway.console.page_request import Action, Page, PageRequest, Redirect, submit_action
from memhouse_gateway.console.usage_totals import daily_totals, totals_by

PERIODS = ("7", "30", "90", "366")
DEFAULT_PERIOD = "30"
# Each role's name and purpose, in plain words.
ROLES = {
    "ingest_extractor": ("Extraction", "Draws facts from messages and documents, and answers."),
    "verifier": ("Verification", "Checks that a fact follows from its source."),
    "dream_reasoner": ("Reasoning", "Finds contradictions and deductions in the background."),
    "embedder": ("Search", "Turns text into vectors, for search by meaning."),
}


async def models(page_request: PageRequest) -> Json:
    period = page_request.request.query_params.get("days", "")
    days = int(period if period in PERIODS else DEFAULT_PERIOD)
    usage = await page_request.call("GetUsage", days=days)
    listed = await page_request.call("ListModelRoles")
    return usage | {
        "roles": ROLES,
        "chosen": {each["role"]: each for each in listed["roles"]},
        "defaults": {each["role"]: each for each in listed["defaults"]},
        "periods": PERIODS,
        "days": daily_totals(usage["usage"], page_request.clock(), days),
        "by_model": sorted(totals_by(usage["usage"], "role", "provider", "model").items()),
    }


async def check(page_request: PageRequest) -> Outcome:
    checks = (await page_request.call("CheckModels"))["checks"]
    failed = sum(bool(each["error_class"]) for each in checks)
    items = [
        (ROLES[c["role"]][0], f"{'fails' if c['error_class'] else 'works'}: {c['summary']}")
        for c in checks
    ]
    text = f"{failed} of {len(checks)} models failed." if failed else "Every model works."
    return Outcome(text, tone_of(0, failed), items)


async def set_budget(page_request: PageRequest) -> Redirect:
    await page_request.call_with_form("SetBudget")
    usage = await page_request.call("GetUsage", days=1)
    if (budget := usage["daily_tokens"]) is None:
        return Redirect("There is no budget now.")
    done = f"The budget is {budget:,} tokens a day."
    if usage["tokens_today"] >= budget:
        return Redirect(f"{done} Today's is already spent.", tone="warn")
    return Redirect(done)


ACTIONS: dict[str, Action] = {
    "choose": submit_action("SetModelRole", "The model is set. Check the models to try it."),
    "reset": submit_action("ResetModelRole", "It uses the default model again."),
    "check": check,
    "set_budget": set_budget,
}
PAGES = [Page("/models", "models", models, ACTIONS)]
