"""Sums the rows of GetUsage, for the tables and the chart of token use."""

from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

from memhouse.wire.json_codec import Json

COUNTS = ("calls", "failures", "input_tokens", "output_tokens")


def totals_by(usage: list[Json], *columns: str) -> dict[tuple[str, ...], Counter[str]]:
    sums: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for row in usage:
        sums[tuple(row[column] for column in columns)].update({n: row[n] for n in COUNTS})
    return sums


def daily_totals(usage: list[Json], now: datetime, day_count: int) -> list[Json]:
    """One entry for each UTC day up to today, with or without usage."""
    sums, days = totals_by(usage, "day"), []
    for back in reversed(range(day_count)):
        day = now.astimezone(UTC).date() - timedelta(days=back)
        counts = {name: sums[(str(day),)][name] for name in COUNTS}
        tokens = counts["input_tokens"] + counts["output_tokens"]
        days.append({"label": f"{day.day} {day:%b}", "tokens": tokens} | counts)
    return days
