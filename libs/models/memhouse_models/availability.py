"""How an Account stands with one role: its choice of model, and whether anything bars a call."""

import time
from dataclasses import dataclass

from sqlalchemy import text

from memhouse_models.endpoints import ModelChoice, ModelRole
from memhouse_store.unit_of_work import UnitOfWork

CLEAR_SECONDS = 0.25

BUDGET_SPENT = "SELECT true FROM admin.published_budget WHERE tokens_today >= daily_tokens"
_OPENED = "SELECT FROM ledger.circuits WHERE role = :role AND open_until IS NOT NULL"
STANDING = text(f"""
    SELECT NOT EXISTS ({BUDGET_SPENT}) AND NOT EXISTS ({_OPENED}) AS is_clear,
           provider, model, base_url, api_key_ref, context_tokens
    FROM (SELECT) one LEFT JOIN admin.published_model_roles ON role = :role
""")


@dataclass
class CallPermit:
    """Admits one call, if it is made at once, with no further look at the budget or the circuit."""

    until: float = 0

    def spend(self) -> bool:
        until, self.until = self.until, 0
        return time.monotonic() < until


@dataclass(frozen=True, slots=True)
class ModelAvailability:
    choice: ModelChoice | None
    clear_until: float

    def permit(self) -> CallPermit:
        return CallPermit(self.clear_until)


async def read_availability(uow: UnitOfWork, role: ModelRole) -> ModelAvailability:
    row = await uow.one(STANDING, role=role)
    clear_until = time.monotonic() + CLEAR_SECONDS if row.is_clear else 0
    return ModelAvailability(ModelChoice(*row[1:]) if row.provider else None, clear_until)
