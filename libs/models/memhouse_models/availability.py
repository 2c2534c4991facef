"""An Account's choice of models, and whether its budget or an open circuit blocks calls."""

import math
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from memhouse_models.endpoints import ModelChoice, ModelRole
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

PERMIT_SECONDS = 0.25

SELECT_AVAILABILITY = Query(dict[str, Any], "SELECT ledger.model_availability()")
CALL_AVAILABILITY = Query(dict[str, Any], "SELECT routines.model_availability(:service, :account)")


@dataclass
class CallPermit:
    """Lets calls skip the budget and circuit checks, because those were read a moment ago."""

    until: float = 0  # on the monotonic clock
    tokens_left: float = 0  # the meter takes off what each call uses
    open_roles: Collection[str] = ()

    def allows(self, role: ModelRole) -> bool:
        return (
            time.monotonic() < self.until and self.tokens_left > 0 and role not in self.open_roles
        )

    def revoke(self) -> None:
        self.until = 0


@dataclass(frozen=True, slots=True)
class ModelAvailability:
    """An Account's models, budget and circuits, as they were read for a call in one role."""

    role: ModelRole
    choices: Mapping[str, ModelChoice]  # by role; a role with none has the deployment's default
    tokens_left: float  # today; infinite without a budget
    open_roles: Collection[str]  # those that have an open circuit
    read_at: float  # on the monotonic clock

    @classmethod
    def of(cls, value: Mapping[str, Any], role: ModelRole) -> "ModelAvailability":
        """Parse what the SQL function `ledger.model_availability` has just returned."""
        choices = {
            each["role"]: ModelChoice(**{name: each[name] for name in each if name != "role"})
            for each in value["choices"]
        }
        tokens_left = math.inf if value["tokens_left"] is None else value["tokens_left"]
        return cls(role, choices, tokens_left, value["open_roles"], time.monotonic())

    @property
    def choice(self) -> ModelChoice | None:
        return self.choices.get(self.role)

    def permit(self) -> CallPermit:
        return CallPermit(self.read_at + PERMIT_SECONDS, self.tokens_left, self.open_roles)


async def read_availability(uow: UnitOfWork, role: ModelRole) -> ModelAvailability:
    return ModelAvailability.of(await uow.one(SELECT_AVAILABILITY), role)
