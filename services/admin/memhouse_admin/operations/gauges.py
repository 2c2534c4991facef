"""Reports the whole deployment's backlog, failed runs and circuits as metrics."""

import asyncio
from collections.abc import Iterable, Mapping
from itertools import product

from prometheus_client import Gauge
from sqlalchemy import text

from memhouse.errors import Unavailable
from memhouse_jobs.kinds import Lane
from memhouse_jobs.runs import Priority
from memhouse_models.endpoints import ModelRole
from memhouse_store.database import Store
from memhouse_telemetry import metrics

REPORT_SECONDS = 5

COUNTS = text("SELECT * FROM ledger.census()")
GAUGES: Mapping[str, tuple[Gauge, Iterable[tuple[str, ...]]]] = {
    "jobs": (metrics.LANE_JOBS, [*product(Lane, ("due", "delayed", "running"))]),
    "oldest": (metrics.LANE_OLDEST, [*product(Lane, Priority)]),
    "failed": (metrics.FAILED_RUNS, [*product(Lane, ("repairable", "terminal"))]),
    "circuits": (metrics.OPEN_CIRCUITS, [*product(ModelRole)]),
}


async def keep_reporting(store: Store) -> None:
    while True:
        await report(store)
        await asyncio.sleep(REPORT_SECONDS)


async def report(store: Store) -> None:
    try:
        async with store.unit_of_work(None) as uow:
            found = {(row.measure, *row.labels): row.value for row in await uow.rows(COUNTS)}
    except Unavailable:
        for gauge, _ in GAUGES.values():
            gauge.clear()  # an old figure would pass for the present one
        return
    for measure, (gauge, series) in GAUGES.items():
        for labels in series:
            gauge.labels(*labels).set(found.get((measure, *labels), 0))
