"""Admits each model call, and writes it to the usage ledger apart from its caller's work."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import Unavailable
from memhouse_jobs.leases import Lease
from memhouse_models.availability import BUDGET_SPENT, CallPermit
from memhouse_models.call_usage import CallUsage, observed
from memhouse_models.circuit_breaker import CircuitBreaker
from memhouse_models.endpoints import Endpoint, ModelConfig
from memhouse_models.failures import CallBlocked, ModelFailure, TransientFailure
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.connection_guard import refuse_if_connection_held
from memhouse_store.database import Store
from memhouse_store.group_commit import GroupCommit
from memhouse_store.ids import new_id

BUDGET_WAIT_SECONDS = 20
WRITE_SECONDS = 1
GROUP_CALLS = 500

IS_SPENT = text(BUDGET_SPENT)
RECORD = BulkInsert(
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
SPEND = text("""
    INSERT INTO ledger.daily_tokens AS d (day, tokens)
    VALUES ((now() AT TIME ZONE 'UTC')::date, :tokens)
    ON CONFLICT (account_id, day) DO UPDATE SET tokens = d.tokens + excluded.tokens
""")


@dataclass(frozen=True, slots=True)
class CallOrigin:
    """Whom a call is for, and why."""

    account_id: UUID
    run_id: UUID | None = None
    prompt_version: str | None = None
    repair: bool = False
    is_query: bool = False
    clearance: CallPermit = field(default_factory=CallPermit)

    @classmethod
    def of(cls, lease: Lease) -> "CallOrigin":
        return cls(lease.account_id, lease.run_id)


@dataclass(frozen=True, slots=True)
class _Call:
    circuit: CircuitBreaker
    purpose: CallOrigin
    tally: CallUsage
    seconds: float
    failure: ModelFailure | None

    @property
    def usage(self) -> dict[str, object]:
        return {
            "id": new_id(),
            "role": self.circuit.endpoint.role,
            "provider": self.circuit.endpoint.provider,
            "model": self.tally.model,
            "prompt_version": self.purpose.prompt_version,
            "run_id": self.purpose.run_id,
            "repair": self.purpose.repair,
            "error_class": self.failure and self.failure.error_class,
            "input_tokens": self.tally.input_tokens,
            "output_tokens": self.tally.output_tokens,
            "duration_ms": int(self.seconds * 1000),
        }


class UsageMeter:
    def __init__(self, store: Store, config: ModelConfig) -> None:
        self._store = store
        self._config = config
        self._writes = GroupCommit(self._write, lambda _: 1 / GROUP_CALLS)
        self._unwritten: defaultdict[UUID, list[_Call]] = defaultdict(list)

    @asynccontextmanager
    async def call(self, endpoint: Endpoint, purpose: CallOrigin) -> AsyncIterator[CallUsage]:
        """Wrap one call. The local provider spends no tokens, and has no circuit."""
        refuse_if_connection_held("A model call")
        circuit, account_id = (
            CircuitBreaker(endpoint, self._config, purpose.run_id),
            purpose.account_id,
        )
        is_clear = endpoint.provider == "local" or purpose.clearance.spend()
        if not is_clear:
            await self._admit(account_id, circuit)
        tally, started = CallUsage(endpoint.model), time.monotonic()
        try:
            with observed(endpoint, tally):
                async with circuit.monitored(self._store, account_id):
                    yield tally
        except ModelFailure as failure:
            failed = _Call(circuit, purpose, tally, time.monotonic() - started, failure)
            # The circuit counts failures in a row, so it hears of the answers before this one.
            in_order = [*self._unwritten.pop(account_id, ()), failed]
            await asyncio.gather(*(self._writes.submit(account_id, each) for each in in_order))
            raise
        made = _Call(circuit, purpose, tally, time.monotonic() - started, None)
        if purpose.is_query and is_clear:
            self._unwritten[account_id].append(made)
        else:
            await self._writes.submit(account_id, made)

    async def _admit(self, account_id: UUID, circuit: CircuitBreaker) -> None:
        async with self._store.unit_of_work(account_id) as uow:
            if await uow.row(IS_SPENT):
                raise CallBlocked("budget_spent", BUDGET_WAIT_SECONDS)
            await circuit.admit(uow)
            await uow.commit()

    async def _write(self, account_id: UUID, calls: Sequence[_Call]) -> list[None]:
        async with self._store.unit_of_work(account_id) as uow:
            answered = None  # a second answer in a row tells its circuit nothing new
            for call in calls:
                circuit, failed = call.circuit, isinstance(call.failure, TransientFailure)
                is_news = failed or circuit.probe_id or circuit.endpoint != answered
                if is_news and circuit.endpoint.provider != "local":
                    await circuit.record(uow, transient_failure=failed)
                    answered = None if failed else circuit.endpoint
            await uow.insert(RECORD, [call.usage for call in calls])
            if tokens := sum(c.tally.input_tokens + c.tally.output_tokens for c in calls):
                await uow.execute(SPEND, tokens=tokens)
            await uow.commit()
        return [None] * len(calls)

    async def write_queries(self) -> None:
        """A query's embedding costs next to nothing, so its search waits for no commit."""
        try:
            while True:
                await asyncio.sleep(WRITE_SECONDS)
                await self._write_queries()
        finally:
            await self._write_queries()

    async def _write_queries(self) -> None:
        for account_id in list(self._unwritten):
            if calls := self._unwritten.pop(account_id, None):
                try:
                    await self._write(account_id, calls)
                except Unavailable:
                    self._unwritten[account_id][:0] = calls
                except asyncio.CancelledError:  # the last write takes them
                    self._unwritten[account_id][:0] = calls
                    raise
