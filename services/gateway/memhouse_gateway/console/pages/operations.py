"""Lanes, failed runs, circuits, token use, unchecked statements and the audit check."""

from memhouse.errors import InvalidArgument
from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import Action, Page, PageRequest, Redirect, submit_action
from memhouse_gateway.console.rendering import pluralise
from memhouse_gateway.console.usage_totals import daily_totals

USAGE_DAYS = 30
PREVIEW_WAIT_SECONDS = 5
NO_HEAD = "That is no head of this Account's chain. Paste one whole, as an earlier check showed it."


async def operations(page_request: PageRequest) -> Json:
    usage = await page_request.call("GetUsage", days=USAGE_DAYS)
    runs = (await page_request.call("ListVerifications"))["runs"]
    under_way = [run for run in runs if run["status"] == "pending"]
    return {
        "verification": next(iter(under_way + runs), None),
        **await page_request.call("ListLanes"),
        **await page_request.call("ListCircuits"),
        **await page_request.list_page("ListFailedRuns", include_sources=True),
        **usage,
        "days": daily_totals(usage["usage"], page_request.clock(), USAGE_DAYS),
    }


async def requeue(page_request: PageRequest) -> Redirect:
    answer = await page_request.call_with_form("Requeue")
    if not answer["requeued_count"]:
        return Redirect(
            "Nothing was queued: that has been requeued or erased already.", tone="warn"
        )
    return Redirect(f"Queued {pluralise(answer['requeued_count'], 'run')} again.")


async def verify(page_request: PageRequest) -> Json:
    heads = page_request.form_value("head_lines").split()
    try:
        answer = await page_request.call("VerifyAudit", heads=heads)
    except InvalidArgument:
        raise InvalidArgument(NO_HEAD, "head_lines") from None
    return {"chain": answer["chains"][0], "earlier_heads": len(heads)}


async def count_unchecked(page_request: PageRequest) -> Redirect:
    answer = await page_request.call("VerifyStatements", preview=True, wait=PREVIEW_WAIT_SECONDS)
    count = answer["run"]["counts"]["statements"]
    return Redirect(f"Found {pluralise(count, 'unchecked statement')}.")


ACTIONS: dict[str, Action] = {
    "requeue": requeue,
    "verify": verify,
    "count_unchecked": count_unchecked,
    "verify_unchecked": submit_action("VerifyStatements", "Queued the verification."),
}
PAGES = [Page("/operations", "operations", operations, ACTIONS)]
