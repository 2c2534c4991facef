"""Stops calls to a failing provider. Its state is in the ledger, so every replica shares it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import Unavailable
from memhouse_models.endpoints import Endpoint, ModelConfig
from memhouse_models.failures import CallBlocked
from memhouse_store.database import Store
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork

PROBE_LEASE = timedelta(seconds=6)  # renewed while the probe lives
PROBE_WAIT_SECONDS = 1

_THIS = "role = :role AND endpoint = :endpoint"

STATE = text(f"""
    SELECT extract(epoch FROM open_until - now())::float AS seconds_open
    FROM ledger.circuits WHERE {_THIS} AND open_until IS NOT NULL
""")
# A run that has failed less goes first, as a text that always fails would say nothing new.
BEGIN_PROBE = text(f"""
    UPDATE ledger.circuits SET probe_id = :probe_id, probe_until = now() + :lease
    WHERE {_THIS} AND open_until <= now() AND (probe_until IS NULL OR probe_until <= now())
      AND (open_until < now() - interval '5 seconds' OR NOT EXISTS (
          SELECT FROM ledger.runs mine
          JOIN ledger.outbox job ON job.lane = mine.lane
          JOIN ledger.runs other ON other.id = job.run_id
          WHERE mine.id = :run_id AND (job.state <> 'waiting' OR job.due_at <= now())
            AND other.attempt - other.snoozes - (other.state = 'running')::int
                < mine.attempt - mine.snoozes - 1))
    RETURNING probe_id
""")
RENEW_PROBE = text(f"""
    UPDATE ledger.circuits SET probe_until = now() + :lease WHERE {_THIS} AND probe_id = :probe_id
""")
# A call that was already under way when the circuit opened changes nothing, however it ends.
COUNT_FAILURE = text("""
    INSERT INTO ledger.circuits AS c (role, endpoint, failures, open_until)
    VALUES (:role, :endpoint, 1, CASE WHEN :threshold <= 1 THEN now() + :window END)
    ON CONFLICT (account_id, role, endpoint) DO UPDATE
    SET failures = c.failures + 1, probe_id = NULL, probe_until = NULL,
        open_until = CASE WHEN c.failures + 1 >= :threshold THEN now() + :window END
    WHERE c.open_until IS NULL OR c.probe_id = :probe_id
""")
# The provider has answered since this run began to fail, so the fault is the run's own.
FAILS_ALONE = text("""
    WITH lately AS NOT MATERIALIZED (
        SELECT * FROM ledger.usage WHERE role = :role AND at > now() - interval '5 minutes')
    SELECT true FROM lately WHERE run_id = :run_id AND error_class IS NOT NULL
       AND at < (SELECT max(at) FROM lately WHERE error_class IS NULL AND run_id <> :run_id)
    LIMIT 1
""")
CLOSE = text(
    f"DELETE FROM ledger.circuits WHERE {_THIS} AND (open_until IS NULL OR probe_id = :probe_id)"
)


@dataclass
class CircuitBreaker:
    """One call's passage through the circuit of an Account, a role and a provider."""

    endpoint: Endpoint
    config: ModelConfig
    run_id: UUID | None
    probe_id: UUID | None = None

    @property
    def _key(self) -> dict[str, object]:
        return {
            "role": self.endpoint.role,
            "endpoint": self.endpoint.key,
            "run_id": self.run_id,
            "probe_id": self.probe_id,
        }

    async def admit(self, uow: UnitOfWork) -> None:
        state = await uow.row(STATE, **self._key)
        if state is None:
            return
        if state.seconds_open > 0:
            raise CallBlocked("circuit_open", state.seconds_open)
        self.probe_id = new_id()
        if not await uow.row(BEGIN_PROBE, **self._key, lease=PROBE_LEASE):
            raise CallBlocked("circuit_open", PROBE_WAIT_SECONDS)

    @asynccontextmanager
    async def monitored(self, store: Store, account_id: UUID) -> AsyncIterator[None]:
        async def renew() -> None:
            while True:
                await asyncio.sleep(PROBE_LEASE.total_seconds() / 3)
                with suppress(Unavailable):
                    async with store.unit_of_work(account_id) as uow:
                        await uow.execute(RENEW_PROBE, **self._key, lease=PROBE_LEASE)
                        await uow.commit()

        keeper = self.probe_id and asyncio.create_task(renew())
        try:
            yield
        finally:
            if keeper:
                keeper.cancel()

    async def record(self, uow: UnitOfWork, *, transient_failure: bool) -> None:
        if transient_failure:
            if not self.probe_id and await uow.row(FAILS_ALONE, **self._key):
                return
            window = timedelta(seconds=self.config.circuit_open_seconds)
            threshold = self.config.circuit_failures
            await uow.execute(COUNT_FAILURE, **self._key, window=window, threshold=threshold)
        else:
            await uow.execute(CLOSE, **self._key)
