"""The batching experiment: a job claims its anchor's neighbours. Each stays a run of its own."""

import asyncio
import time
from collections.abc import Sequence
from itertools import takewhile
from typing import Any
from uuid import UUID

from sqlalchemy import Row, text

from memhouse_lanes.attempts import Attempts, Job
from memhouse_lanes.outcomes import Snooze

MOST_ANCHORS = 32
MOST_BYTES = 32 * 2**10
QUIET_SECONDS = 0.06
LONGEST_WAIT_SECONDS = 1
FOLLOWER_SNOOZE_SECONDS = 1.5

SESSION = text("SELECT session_id FROM ingest.published_messages WHERE id = :id")


def _neighbours(side: str, order: str) -> str:
    return f"""(
        SELECT '{side}' AS side, m.id, octet_length(m.content) AS bytes,
               EXISTS (SELECT FROM ledger.runs r
                       WHERE r.id = m.id AND r.state = 'pending' AND r.strikes = 0) AS free
        FROM ingest.published_messages m
        WHERE m.session_id = :session_id AND (m.occurred_at, m.id) {side}
              ((SELECT occurred_at FROM ingest.published_messages WHERE id = :id), :id)
        ORDER BY m.occurred_at {order}, m.id {order} LIMIT :most)"""


NEIGHBOURS = text(f"{_neighbours('<', 'DESC')} UNION ALL {_neighbours('>', 'ASC')}")


def adjacent(neighbours: Sequence[Row[Any]]) -> list[UUID]:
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
    def __init__(self, attempts: Attempts) -> None:
        self._attempts = attempts
        self._last_arrival: dict[UUID, float] = {}  # for each session whose batch is forming

    async def siblings(self, lead: Job) -> list[Job]:
        """A job whose session already has a lead gives its run back, for that lead to claim."""
        if lead.claim.strikes:
            return []  # it may be what spoilt a batch
        account_id, store = lead.caller.account_id, self._attempts.store
        async with store.unit_of_work(account_id) as uow:
            anchor = await uow.row(SESSION, id=lead.run_id)
        if anchor is None:
            return []
        forming = anchor.session_id in self._last_arrival
        self._last_arrival[anchor.session_id] = time.monotonic()
        if forming:
            raise Snooze(FOLLOWER_SNOOZE_SECONDS)
        try:
            await self._wait_for_followers(anchor.session_id)
            async with store.unit_of_work(account_id) as uow:
                neighbours = await uow.rows(
                    NEIGHBOURS, id=lead.run_id, session_id=anchor.session_id, most=MOST_ANCHORS
                )
            return await self._attempts.claim(account_id, adjacent(neighbours), unreleased=True)
        finally:
            del self._last_arrival[anchor.session_id]

    async def _wait_for_followers(self, session_id: UUID) -> None:
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while True:
            until = min(self._last_arrival[session_id] + QUIET_SECONDS, deadline)
            if until <= time.monotonic():
                return
            await asyncio.sleep(until - time.monotonic())
