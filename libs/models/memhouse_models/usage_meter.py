"""Checks budget and circuit before each model call, and records its usage afterwards.

Usage is written in its own transaction, so it counts even if the caller's work rolls back.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import UUID

from memhouse.errors import Unavailable
from memhouse_jobs.leases import Lease
from memhouse_models.availability import CALL_AVAILABILITY, CallPermit, ModelAvailability
from memhouse_models.call_usage import CallUsage, instrumented
from memhouse_models.circuit_breaker import CircuitBreaker
from memhouse_models.endpoints import Endpoint, ModelConfig
from memhouse_models.failures import CallBlocked, ModelFailure, TransientFailure
from memhouse_store.connection_guard import refuse_if_connection_held
from memhouse_store.database import Store
from memhouse_store.group_commit import GroupCommit
from memhouse_store.sql import Query

BUDGET_WAIT_SECONDS = 20
FLUSH_INTERVAL_SECONDS = 1


@dataclass(frozen=True, slots=True)
class CallOrigin:
    """The Account, run and prompt that a model call is recorded under."""

    account_id: UUID
    run_id: UUID | None = None
    prompt_version: str | None = None
    repair: bool = False  # the call asks the model to correct an earlier answer
    is_query: bool = False  # it embeds a search query, so it goes first, and defers its usage
    clearance: CallPermit = field(default_factory=CallPermit)
    defers_usage: bool = False  # an answered call is written by the meter's next flush

    @classmethod
    def of(cls, lease: Lease) -> "CallOrigin":
        return cls(lease.account_id, lease.run_id)


class _FinishedCall(NamedTuple):
    """One element of each array that `routines.record_calls` takes."""

    role: str
    provider: str
    model: str
    prompt_version: str | None
    repair: bool
    error_class: str | None
    run_id: UUID | None
    input_tokens: int
    output_tokens: int
    answered_by: str | None  # the endpoint whose circuit this resets
    probe_id: UUID | None


_COLUMNS = _FinishedCall._fields
RECORD_CALLS = Query(
    dict[str, Any], f"SELECT routines.record_calls(:service, :account, :{', :'.join(_COLUMNS)})"
)


class UsageMeter:
    """Enforces each Account's budget and circuits, and writes its calls to the usage ledger."""

    def __init__(self, store: Store, config: ModelConfig) -> None:
        self._store = store
        self._config = config
        self._unwritten: defaultdict[UUID, list[_FinishedCall]] = defaultdict(list)
        self._flushes = GroupCommit(self._write, lambda _: 0)

    @asynccontextmanager
    async def call(self, endpoint: Endpoint, origin: CallOrigin) -> AsyncIterator[CallUsage]:
        """Wrap one call. The local provider spends no tokens, and has no circuit."""
        refuse_if_connection_held("A model call")
        account_id = origin.account_id
        circuit = CircuitBreaker(endpoint, self._config, origin.run_id)
        if endpoint.provider != "local" and not origin.clearance.allows(endpoint.role):
            await self._admit(account_id, circuit)
        usage = CallUsage(endpoint.model)
        try:
            probing = circuit.keeping_probe_lease(self._store, account_id)
            with instrumented(endpoint, usage), probing:
                yield usage
        except ModelFailure as failure:
            origin.clearance.revoke()
            self._note(circuit, origin, usage, failure)
            # The circuit counts consecutive failures, so earlier answers must be written first.
            await self.flush(account_id)
            if isinstance(failure, TransientFailure) and endpoint.provider != "local":
                await circuit.count_failure(self._store, account_id)
            raise
        origin.clearance.tokens_left -= usage.input_tokens + usage.output_tokens
        self._note(circuit, origin, usage, None)
        if circuit.probe_id or not (origin.defers_usage or origin.is_query):
            await self.flush(account_id)

    def flush(self, account_id: UUID) -> asyncio.Future[dict[str, Any]]:
        """Start to write the Account's calls so far. The result is its availability after them."""
        return self._flushes.submit(account_id, None)

    async def flush_forever(self) -> None:
        """Write deferred usage every second, and once more when cancelled."""
        try:
            while True:
                await asyncio.sleep(FLUSH_INTERVAL_SECONDS)
                await self._flush_all()
        finally:
            await self._flush_all()

    async def _flush_all(self) -> None:
        for account_id in list(self._unwritten):
            if account_id in self._unwritten:
                with suppress(Unavailable):
                    await asyncio.shield(self.flush(account_id))

    async def _admit(self, account_id: UUID, circuit: CircuitBreaker) -> None:
        role = circuit.endpoint.role
        availability = ModelAvailability.of(await self.flush(account_id), role)
        if availability.tokens_left <= 0:
            raise CallBlocked("budget_spent", BUDGET_WAIT_SECONDS)
        if role in availability.open_roles:
            await circuit.admit(self._store, account_id)

    def _note(
        self,
        circuit: CircuitBreaker,
        origin: CallOrigin,
        usage: CallUsage,
        failure: ModelFailure | None,
    ) -> None:
        endpoint, is_answered = circuit.endpoint, not isinstance(failure, TransientFailure)
        self._unwritten[origin.account_id].append(
            _FinishedCall(
                endpoint.role,
                endpoint.provider,
                usage.model,
                origin.prompt_version,
                origin.repair,
                failure.error_class if failure else None,
                origin.run_id,
                usage.input_tokens,
                usage.output_tokens,
                endpoint.key if is_answered else None,
                circuit.probe_id if is_answered else None,
            )
        )

    async def _write(self, account_id: UUID, waiting: Sequence[None]) -> list[dict[str, Any]]:
        if not (calls := self._unwritten.pop(account_id, None)):
            return await self._store.call(account_id, CALL_AVAILABILITY) * len(waiting)
        arrays = dict(zip(_COLUMNS, zip(*calls, strict=True), strict=True))
        try:
            return await self._store.call(account_id, RECORD_CALLS, **arrays) * len(waiting)
        except Unavailable:
            self._unwritten[account_id][:0] = calls
            raise
