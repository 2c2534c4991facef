"""Checks budget and circuit before each model call, and records its usage afterwards.

Usage is written in its own transaction, so it counts even if the caller's work rolls back.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from uuid import UUID

from memhouse.errors import Unavailable
from memhouse_jobs.leases import Lease
from memhouse_models.availability import BUDGET_SPENT_SQL, CallPermit
from memhouse_models.call_usage import CallUsage, instrumented
from memhouse_models.circuit_breaker import CircuitBreaker
from memhouse_models.endpoints import Endpoint, ModelConfig
from memhouse_models.failures import CallBlocked, ModelFailure, TransientFailure
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.connection_guard import refuse_if_connection_held
from memhouse_store.database import Store
from memhouse_store.group_commit import GroupCommit
from memhouse_store.ids import new_id
from memhouse_store.sql import Statement

BUDGET_WAIT_SECONDS = 20
FLUSH_INTERVAL_SECONDS = 1
MAX_CALLS_PER_COMMIT = 500

IS_BUDGET_SPENT = Statement(BUDGET_SPENT_SQL)
INSERT_USAGE = BulkInsert(
    "ledger.usage",
    id="uuid",
    role="text",
    provider="text",
    model="text",
    prompt_version="text",
    run_id="uuid",
    repair="boolean",
    error_class="text",
    input_tokens="bigint",
    output_tokens="bigint",
    duration_ms="integer",
)
ADD_DAILY_TOKENS = Statement("""
    INSERT INTO ledger.daily_tokens AS d (day, tokens)
    VALUES ((now() AT TIME ZONE 'UTC')::date, :tokens)
    ON CONFLICT (account_id, day) DO UPDATE SET tokens = d.tokens + excluded.tokens
""")


@dataclass(frozen=True, slots=True)
class CallOrigin:
    """The Account, run and prompt that a model call is recorded under."""

    account_id: UUID
    run_id: UUID | None = None
    prompt_version: str | None = None
    repair: bool = False  # the call asks the model to correct an earlier answer
    is_query: bool = False  # it embeds a search query, so its usage may be written later
    clearance: CallPermit = field(default_factory=CallPermit)

    @classmethod
    def of(cls, lease: Lease) -> "CallOrigin":
        return cls(lease.account_id, lease.run_id)


@dataclass(frozen=True, slots=True)
class _FinishedCall:
    circuit: CircuitBreaker
    origin: CallOrigin
    usage: CallUsage
    seconds: float
    failure: ModelFailure | None

    @property
    def usage_row(self) -> dict[str, object]:
        return {
            "id": new_id(),
            "role": self.circuit.endpoint.role,
            "provider": self.circuit.endpoint.provider,
            "model": self.usage.model,
            "prompt_version": self.origin.prompt_version,
            "run_id": self.origin.run_id,
            "repair": self.origin.repair,
            "error_class": self.failure and self.failure.error_class,
            "input_tokens": self.usage.input_tokens,
            "output_tokens": self.usage.output_tokens,
            "duration_ms": int(self.seconds * 1000),
        }


class UsageMeter:
    """Enforces each Account's budget and circuits, and writes its calls to the usage ledger."""

    def __init__(self, store: Store, config: ModelConfig) -> None:
        self._store = store
        self._config = config
        self._writes = GroupCommit(self._write, lambda _: 1 / MAX_CALLS_PER_COMMIT)
        self._buffered_queries: defaultdict[UUID, list[_FinishedCall]] = defaultdict(list)

    @asynccontextmanager
    async def call(self, endpoint: Endpoint, origin: CallOrigin) -> AsyncIterator[CallUsage]:
        """Wrap one call. The local provider spends no tokens, and has no circuit."""
        refuse_if_connection_held("A model call")
        account_id = origin.account_id
        circuit = CircuitBreaker(endpoint, self._config, origin.run_id)
        skips_checks = endpoint.provider == "local" or origin.clearance.use()
        if not skips_checks:
            await self._admit(account_id, circuit)
        usage, started = CallUsage(endpoint.model), time.monotonic()
        try:
            with instrumented(endpoint, usage):
                async with circuit.keeping_probe_lease(self._store, account_id):
                    yield usage
        except ModelFailure as failure:
            failed = _FinishedCall(circuit, origin, usage, time.monotonic() - started, failure)
            # The circuit counts consecutive failures, so earlier successes must be written first.
            in_order = [*self._buffered_queries.pop(account_id, ()), failed]
            await asyncio.gather(*(self._writes.submit(account_id, each) for each in in_order))
            raise
        succeeded = _FinishedCall(circuit, origin, usage, time.monotonic() - started, None)
        if origin.is_query and skips_checks:
            self._buffered_queries[account_id].append(succeeded)
        else:
            await self._writes.submit(account_id, succeeded)

    async def _admit(self, account_id: UUID, circuit: CircuitBreaker) -> None:
        async with self._store.unit_of_work(account_id) as uow:
            if await uow.exists(IS_BUDGET_SPENT):
                raise CallBlocked("budget_spent", BUDGET_WAIT_SECONDS)
            await circuit.admit(uow)
            await uow.commit()

    async def _write(self, account_id: UUID, calls: Sequence[_FinishedCall]) -> list[None]:
        async with self._store.unit_of_work(account_id) as uow:
            last_succeeded = None  # a second success in a row does not change a circuit
            for call in calls:
                circuit, failed = call.circuit, isinstance(call.failure, TransientFailure)
                affects_circuit = failed or circuit.probe_id or circuit.endpoint != last_succeeded
                if affects_circuit and circuit.endpoint.provider != "local":
                    await circuit.record(uow, transient_failure=failed)
                    last_succeeded = None if failed else circuit.endpoint
            await uow.insert(INSERT_USAGE, [call.usage_row for call in calls])
            if tokens := sum(c.usage.input_tokens + c.usage.output_tokens for c in calls):
                await uow.execute(ADD_DAILY_TOKENS, tokens=tokens)
            await uow.commit()
        return [None] * len(calls)

    async def write_queries(self) -> None:
        """Write the buffered usage of query embeddings every second, until cancelled.

        A query's embedding costs next to nothing, so its search does not wait for a commit.
        """
        try:
            while True:
                await asyncio.sleep(FLUSH_INTERVAL_SECONDS)
                await self._flush_queries()
        finally:
            await self._flush_queries()

    async def _flush_queries(self) -> None:
        for account_id in list(self._buffered_queries):
            if calls := self._buffered_queries.pop(account_id, None):
                try:
                    await self._write(account_id, calls)
                except Unavailable:
                    self._buffered_queries[account_id][:0] = calls
                except asyncio.CancelledError:  # the final flush writes them
                    self._buffered_queries[account_id][:0] = calls
                    raise
