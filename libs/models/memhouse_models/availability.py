"""Reads an Account's model for a role, and whether its budget or an open circuit blocks calls."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from memhouse_models.endpoints import ModelChoice, ModelRole, Provider
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

PERMIT_SECONDS = 0.25


class AvailabilityRow(NamedTuple):
    """Whether calls are allowed, and the Account's model choice, which is all None if unset."""

    is_available: bool
    provider: Provider | None
    model: str | None
    base_url: str | None
    api_key_ref: str | None
    context_tokens: int | None


BUDGET_SPENT_SQL = "SELECT true FROM admin.published_budget WHERE tokens_today >= daily_tokens"
_CIRCUIT_OPEN_SQL = "SELECT FROM ledger.circuits WHERE role = :role AND open_until IS NOT NULL"
SELECT_AVAILABILITY = Query(
    AvailabilityRow,
    f"""
    SELECT NOT EXISTS ({BUDGET_SPENT_SQL}) AND NOT EXISTS ({_CIRCUIT_OPEN_SQL}) AS is_available,
           provider, model, base_url, api_key_ref, context_tokens
    FROM (SELECT) one LEFT JOIN admin.published_model_roles ON role = :role
    """,
)


@dataclass
class CallPermit:
    """Lets one call skip the budget and circuit checks, because they passed a moment ago."""

    until: float = 0  # on the monotonic clock

    def use(self) -> bool:
        """Return whether the permit was still valid. It works only once."""
        until, self.until = self.until, 0
        return time.monotonic() < until


@dataclass(frozen=True, slots=True)
class ModelAvailability:
    """An Account's model for one role, and until when a call may skip the checks."""

    choice: ModelChoice | None  # None: the deployment's default
    available_until: float  # on the monotonic clock; 0 if the budget is spent or a circuit is open

    def permit(self) -> CallPermit:
        return CallPermit(self.available_until)


async def read_availability(uow: UnitOfWork, role: ModelRole) -> ModelAvailability:
    row = await uow.one(SELECT_AVAILABILITY, role=role)
    available_until = time.monotonic() + PERMIT_SECONDS if row.is_available else 0
    if row.provider is None:
        return ModelAvailability(None, available_until)
    choice = ModelChoice(row.provider, row.model, row.base_url, row.api_key_ref, row.context_tokens)
    return ModelAvailability(choice, available_until)
