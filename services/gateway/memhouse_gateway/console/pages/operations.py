"""Lanes, failed runs, circuits, token use and the audit check."""

from datetime import UTC, datetime, timedelta

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import Done, Page, Visit
from memhouse_gateway.console.rendering import counted

DAYS = 30
SUMMED = ("input_tokens", "output_tokens", "calls")


def _by_day(usage: list[Json]) -> list[Json]:
    today = datetime.now(UTC).date()
    days = [today - timedelta(days=back) for back in reversed(range(DAYS))]
    return [
        {"label": f"{day.day} {day:%b}", "tokens": sums["input_tokens"] + sums["output_tokens"]}
        | sums
        for day in days
        for sums in [{n: sum(row[n] for row in usage if row["day"] == str(day)) for n in SUMMED}]
    ]


async def operations(visit: Visit) -> Json:
    usage = await visit.ask("GetUsage", days=DAYS)
    return {
        **await visit.ask("ListLanes"),
        **await visit.ask("ListCircuits"),
        **await visit.page("ListFailedRuns"),
        **usage,
        "days": _by_day(usage["usage"]),
    }


async def requeue(visit: Visit) -> Done:
    answer = await visit.submit("Requeue")
    return Done(f"Queued {counted(answer['requeued_count'], 'run')} again.")


async def verify(visit: Visit) -> Json:
    return {"chain": (await visit.submit("VerifyAudit"))["chains"][0]}


PAGES = [Page("/operations", "operations", operations, {"requeue": requeue, "verify": verify})]
