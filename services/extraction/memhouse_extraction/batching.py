"""The batching experiment: a job claims its anchor's neighbours. Each stays a run of its own."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import LeaseLost
from memhouse_store.legacy import Row
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job, JobRunner

MOST_ANCHORS = 32
MOST_BYTES = 32 * 2**10
QUIET_SECONDS = 0.06
LONGEST_WAIT_SECONDS = 2
FOLLOWER_SNOOZE_SECONDS = 2.5

SESSION = text("SELECT session_id FROM ingest.published_messages WHERE id = :id")


def _neighbours(side: str, order: str) -> str:
    return f"""(
        SELECT '{side}' AS side, m.id, octet_length(m.content) AS bytes,
               EXISTS (SELECT FROM ledger.runs r
                       WHERE r.id = m.id AND r.state = 'pending' AND r.failures = 0) AS free
        FROM ingest.published_messages m
        WHERE m.session_id = :session_id AND (m.occurred_at, m.id) {side}
              ((SELECT occurred_at FROM ingest.published_messages WHERE id = :id), :id)
        ORDER BY m.occurred_at {order}, m.id {order} LIMIT :most)"""


NEIGHBOURS = text(f"{_neighbours('<', 'DESC')} UNION ALL {_neighbours('>', 'ASC')}")


def adjacent(neighbours: Sequence[Row]) -> list[UUID]:
    """Walk outward from the lead, earlier messages first, until a gap or a bound."""
    chosen: list[UUID] = []
    size = 0
    for side in "<>":
        for row in takewhile(lambda row: row.free, [r for r in neighbours if r.side == side]):
            if len(chosen) + 1 == MOST_ANCHORS or size + row.bytes > MOST_BYTES:
                break
            chosen.append(row.id)
            size += row.bytes
    return chosen


class Batching:
    def __init__(self, attempts: JobRunner) -> None:
        self._attempts = attempts
        self._followers: dict[UUID, int] = {}  # for each session whose batch is forming
        self._arriving: set[asyncio.Task[UUID | None]] = set()

    async def siblings(self, lead: Job) -> list[Job]:
        if lead.claim.failures:
            return []  # it may be what spoilt a batch
        arrival = asyncio.create_task(self._lead_or_follow(lead))
        self._arriving.add(arrival)
        arrival.add_done_callback(self._arriving.discard)
        if (session_id := await arrival) is None:
            return []
        account_id = lead.caller.account_id
        try:
            await self._wait_for_followers(session_id)
            async with self._attempts.store.unit_of_work(account_id) as uow:
                neighbours = await uow.rows(
                    NEIGHBOURS, id=lead.run_id, session_id=session_id, most=MOST_ANCHORS
                )
            return await self._attempts.claim(account_id, adjacent(neighbours), unreleased=True)
        finally:
            del self._followers[session_id]

    async def _lead_or_follow(self, job: Job) -> UUID | None:
        """Return the session that it leads. A follower gives its run back, for the lead."""
        async with self._attempts.store.unit_of_work(job.caller.account_id) as uow:
            anchor = await uow.row(SESSION, id=job.run_id)
        if anchor is None:
            return None
        session_id: UUID = anchor.session_id
        if session_id not in self._followers:
            self._followers[session_id] = 0
            return session_id
        self._followers[session_id] += 1
        await self._attempts.record(job, Snooze(FOLLOWER_SNOOZE_SECONDS))
        raise LeaseLost

    async def _wait_for_followers(self, session_id: UUID) -> None:
        """Until a full batch has come, or a quiet moment in which no job of ours is undecided."""
        seen = -1
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                while seen < self._followers[session_id] and seen < MOST_ANCHORS:
                    seen = self._followers[session_id]
                    await asyncio.sleep(QUIET_SECONDS)
                    if self._arriving:
                        await asyncio.wait(self._arriving)
