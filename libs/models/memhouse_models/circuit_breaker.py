"""Stops calls to a failing provider. Its state is in the ledger, so every replica shares it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from memhouse.errors import Unavailable
from memhouse_models.endpoints import Endpoint, ModelConfig
from memhouse_models.failures import CallBlocked
from memhouse_store.database import Store
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement

PROBE_LEASE = timedelta(seconds=6)  # renewed until the probe call ends
PROBE_WAIT_SECONDS = 1

_CIRCUIT = "role = :role AND endpoint = :endpoint"

SELECT_SECONDS_OPEN = Query(
    float,
    f"""
    SELECT extract(epoch FROM open_until - now())::float AS seconds_open
    FROM ledger.circuits WHERE {_CIRCUIT} AND open_until IS NOT NULL
    """,
)
# One call probes a half-open circuit. For five seconds, a run yields to any due run with fewer
# failed attempts: a text that always fails would reveal nothing about the provider.
BEGIN_PROBE = Statement(f"""
    UPDATE ledger.circuits SET probe_id = :probe_id, probe_until = now() + :lease
    WHERE {_CIRCUIT} AND open_until <= now() AND (probe_until IS NULL OR probe_until <= now())
      AND (open_until < now() - interval '5 seconds' OR NOT EXISTS (
          SELECT FROM ledger.runs mine
          JOIN ledger.outbox job ON job.lane = mine.lane
          JOIN ledger.runs other ON other.id = job.run_id
          WHERE mine.id = :run_id AND (job.state <> 'waiting' OR job.due_at <= now())
            AND other.attempt - other.snoozes - (other.state = 'running')::int
                < mine.attempt - mine.snoozes - 1))
    RETURNING probe_id
""")
RENEW_PROBE = Statement(f"""
    UPDATE ledger.circuits SET probe_until = now() + :lease
    WHERE {_CIRCUIT} AND probe_id = :probe_id
""")
# A call that was already under way when the circuit opened changes nothing, however it ends.
COUNT_FAILURE = Statement("""
    INSERT INTO ledger.circuits AS c (role, endpoint, failures, open_until)
    VALUES (:role, :endpoint, 1, CASE WHEN :threshold <= 1 THEN now() + :window END)
    ON CONFLICT (account_id, role, endpoint) DO UPDATE
    SET failures = c.failures + 1, probe_id = NULL, probe_until = NULL,
        open_until = CASE WHEN c.failures + 1 >= :threshold THEN now() + :window END
    WHERE c.open_until IS NULL OR c.probe_id = :probe_id
""")
# The provider has answered since this run first failed, so the run's input is at fault.
IS_RUN_FAILING_ALONE = Statement("""
    SELECT true FROM ledger.failed_calls
    WHERE run_id = :run_id AND role = :role AND at > now() - interval '5 minutes' AND at < (
        SELECT max(last_at) FROM ledger.daily_usage
        WHERE day >= (now() AT TIME ZONE 'UTC')::date - 1 AND role = :role AND error_class IS NULL)
    LIMIT 1
""")


@dataclass
class CircuitBreaker:
    """Applies the circuit of one Account, role and endpoint to a single call.

    After enough transient failures in a row, the circuit opens and blocks calls for a while.
    Then one call is let through as a probe, and its result closes or reopens the circuit.
    An answer resets it in `ledger.record_calls`, along with the call's usage.
    """

    endpoint: Endpoint
    config: ModelConfig
    run_id: UUID | None
    probe_id: UUID | None = None

    @property
    def _parameters(self) -> dict[str, object]:
        return {
            "role": self.endpoint.role,
            "endpoint": self.endpoint.key,
            "run_id": self.run_id,
            "probe_id": self.probe_id,
        }

    async def admit(self, store: Store, account_id: UUID) -> None:
        """Raise CallBlocked unless the circuit is closed, or this call becomes its probe."""
        async with store.unit_of_work(account_id) as uow:
            seconds_open = await uow.row(SELECT_SECONDS_OPEN, **self._parameters)
            if seconds_open is None:
                return
            if seconds_open > 0:
                raise CallBlocked("circuit_open", seconds_open)
            self.probe_id = new_id()
            if not await uow.exists(BEGIN_PROBE, **self._parameters, lease=PROBE_LEASE):
                raise CallBlocked("circuit_open", PROBE_WAIT_SECONDS)
            await uow.commit()

    @contextmanager
    def keeping_probe_lease(self, store: Store, account_id: UUID) -> Iterator[None]:
        """If this call is the probe, renew its lease while the block runs."""

        async def renew() -> None:
            while True:
                await asyncio.sleep(PROBE_LEASE.total_seconds() / 3)
                with suppress(Unavailable):
                    async with store.unit_of_work(account_id) as uow:
                        await uow.execute(RENEW_PROBE, **self._parameters, lease=PROBE_LEASE)
                        await uow.commit()

        renewal = self.probe_id and asyncio.create_task(renew())
        try:
            yield
        finally:
            if renewal:
                renewal.cancel()

    async def count_failure(self, store: Store, account_id: UUID) -> None:
        """Count a transient failure toward opening the circuit."""
        async with store.unit_of_work(account_id) as uow:
            if not self.probe_id and await uow.exists(IS_RUN_FAILING_ALONE, **self._parameters):
                return
            window = timedelta(seconds=self.config.circuit_open_seconds)
            threshold = self.config.circuit_failures
            await uow.execute(COUNT_FAILURE, **self._parameters, window=window, threshold=threshold)
            await uow.commit()
