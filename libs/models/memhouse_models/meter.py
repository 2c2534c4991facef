"""Admits each model call, and writes it to the usage ledger in a transaction of its own."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from uuid import UUID

from sqlalchemy import text

from memhouse.errors import Unavailable
from memhouse_models.circuit import Circuit
from memhouse_models.endpoints import Endpoint, ModelConfig
from memhouse_models.failures import ModelFailure, Transient, Withheld
from memhouse_models.tally import Tally, observed
from memhouse_store.bulk import BulkInsert
from memhouse_store.database import Store
from memhouse_store.guard import refuse_if_connection_held
from memhouse_store.ids import new_id
from memhouse_store.leases import Lease

BUDGET_WAIT_SECONDS = 20
WRITE_SECONDS = 1

BUDGET_SPENT = text("SELECT true FROM admin.published_budget WHERE tokens_today >= daily_tokens")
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
class Purpose:
    """Whom a call is for, and why."""

    account_id: UUID
    run_id: UUID | None = None
    prompt_version: str | None = None
    repair: bool = False
    is_query: bool = False

    @classmethod
    def of(cls, lease: Lease) -> "Purpose":
        return cls(lease.account_id, lease.run_id)


Usage = dict[str, object]


@dataclass(frozen=True)
class Meter:
    store: Store
    config: ModelConfig
    _unwritten: defaultdict[UUID, list[Usage]] = field(default_factory=lambda: defaultdict(list))

    @asynccontextmanager
    async def call(self, endpoint: Endpoint, purpose: Purpose) -> AsyncIterator[Tally]:
        """Wrap one call. The local provider spends no tokens, and has no circuit."""
        refuse_if_connection_held("A model call")
        circuit = Circuit(endpoint, self.config, purpose.run_id)
        if endpoint.provider != "local":
            await self._admit(purpose.account_id, circuit)
        tally, started = Tally(endpoint.model), time.monotonic()
        try:
            with observed(endpoint, tally):
                async with circuit.monitored(self.store, purpose.account_id):
                    yield tally
        except ModelFailure as failure:
            await self._record(circuit, purpose, tally, started, failure)
            raise
        await self._record(circuit, purpose, tally, started, None)

    async def _admit(self, account_id: UUID, circuit: Circuit) -> None:
        async with self.store.unit_of_work(account_id) as uow:
            if await uow.row(BUDGET_SPENT):
                raise Withheld("budget_spent", BUDGET_WAIT_SECONDS)
            await circuit.admit(uow)
            await uow.commit()

    async def _record(
        self,
        circuit: Circuit,
        purpose: Purpose,
        tally: Tally,
        started: float,
        failure: ModelFailure | None,
    ) -> None:
        is_local = circuit.endpoint.provider == "local"
        usage: Usage = {
            "id": new_id(),
            "role": circuit.endpoint.role,
            "provider": circuit.endpoint.provider,
            "model": tally.model,
            "prompt_version": purpose.prompt_version,
            "run_id": purpose.run_id,
            "repair": purpose.repair,
            "error_class": failure and failure.error_class,
            "input_tokens": tally.input_tokens,
            "output_tokens": tally.output_tokens,
            "duration_ms": int((time.monotonic() - started) * 1000),
        }
        if is_local and purpose.is_query:
            self._unwritten[purpose.account_id].append(usage)
            return
        async with self.store.unit_of_work(purpose.account_id) as uow:
            if not is_local:
                await circuit.record(uow, transient_failure=isinstance(failure, Transient))
            await uow.insert(RECORD, [usage])
            if tokens := tally.input_tokens + tally.output_tokens:
                await uow.execute(SPEND, tokens=tokens)
            await uow.commit()

    async def write_queries(self) -> None:
        """A query's local embedding costs no tokens, so its search waits for no commit."""
        try:
            while True:
                await asyncio.sleep(WRITE_SECONDS)
                await self._write_queries()
        finally:
            await self._write_queries()

    async def _write_queries(self) -> None:
        for account_id in list(self._unwritten):
            calls = self._unwritten.pop(account_id)
            with suppress(Unavailable):
                async with self.store.unit_of_work(account_id) as uow:
                    await uow.insert(RECORD, calls)
                    await uow.commit()
