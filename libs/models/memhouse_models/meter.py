"""Admits each model call, and writes it to the usage ledger in a transaction of its own."""

import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse_models.circuit import Circuit
from memhouse_models.endpoints import Endpoint, ModelConfig
from memhouse_models.failures import ModelFailure, Transient, Withheld
from memhouse_store.database import Store
from memhouse_store.guard import refuse_if_connection_held
from memhouse_store.ids import new_id
from memhouse_store.leases import Lease

BUDGET_WAIT_SECONDS = 20
MAX_CALL_TOKENS = 10**9

BUDGET_SPENT = text("SELECT true FROM admin.published_budget WHERE tokens_today >= daily_tokens")
RECORD = text("""
    WITH call AS (
        INSERT INTO ledger.usage (id, role, provider, model, prompt_version, run_id, repair,
                                  error_class, input_tokens, output_tokens, duration_ms)
        VALUES (:id, :role, :provider, :model, :prompt_version, :run_id, :repair,
                :error_class, :input_tokens, :output_tokens, :duration_ms)
        RETURNING (at AT TIME ZONE 'UTC')::date AS day, input_tokens + output_tokens AS tokens
    )
    INSERT INTO ledger.daily_tokens AS d (day, tokens) SELECT * FROM call WHERE tokens > 0
    ON CONFLICT (account_id, day) DO UPDATE SET tokens = d.tokens + excluded.tokens
""")


@dataclass(frozen=True, slots=True)
class Purpose:
    """Whom a call is for, and why."""

    account_id: UUID
    run_id: UUID | None = None
    prompt_version: str | None = None
    repair: bool = False

    @classmethod
    def of(cls, lease: Lease) -> "Purpose":
        return cls(lease.account_id, lease.run_id)


@dataclass
class Tally:
    model: str
    input_tokens: int = 0
    output_tokens: int = 0

    def count(self, usage: object, sent: int, received: int = 0) -> None:
        """Take the endpoint's own figures. Without them, a token is four characters."""
        reported = usage if isinstance(usage, Mapping) else {}

        def tokens(name: str, characters: int) -> int:
            figure = reported.get(name)
            sound = isinstance(figure, int) and 0 <= figure <= MAX_CALL_TOKENS
            return int(reported[name]) if sound else characters // 4

        self.input_tokens = tokens("prompt_tokens", sent)
        self.output_tokens = tokens("completion_tokens", received)


@dataclass(frozen=True)
class Meter:
    store: Store
    config: ModelConfig

    @asynccontextmanager
    async def call(self, endpoint: Endpoint, purpose: Purpose) -> AsyncIterator[Tally]:
        """Wrap one call. The local provider spends no tokens, and has no circuit."""
        refuse_if_connection_held("A model call")
        circuit = Circuit(endpoint, self.config, purpose.run_id)
        if endpoint.provider != "local":
            await self._admit(purpose.account_id, circuit)
        tally, started = Tally(endpoint.model), time.monotonic()
        try:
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
        async with self.store.unit_of_work(purpose.account_id) as uow:
            if circuit.endpoint.provider != "local":
                await circuit.record(uow, transient_failure=isinstance(failure, Transient))
            await uow.execute(
                RECORD,
                id=new_id(),
                role=circuit.endpoint.role,
                provider=circuit.endpoint.provider,
                model=tally.model,
                prompt_version=purpose.prompt_version,
                run_id=purpose.run_id,
                repair=purpose.repair,
                error_class=failure and failure.error_class,
                input_tokens=tally.input_tokens,
                output_tokens=tally.output_tokens,
                duration_ms=int((time.monotonic() - started) * 1000),
            )
            await uow.commit()
