"""A decision on a statement, and the gate rule that a decision may follow."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from memhouse_governance.knowledge.states import State

Gate = Literal["a", "b"]
GateAMode = Literal["auto_keep", "auto_reject", "review"]
GateBMode = Literal["auto_place", "review"]
Evidence = Literal["direct", "indirect"]


@dataclass(frozen=True, slots=True)
class Rule:
    """How the gates treat statements of one target and sensitivity.

    The defaults, review at both gates, apply where nobody has written a rule.
    """

    gate_a: GateAMode = "review"
    minimum_evidence: Evidence = "indirect"
    gate_b: GateBMode = "review"
    minimum_corroboration: int = 1
    revalidate_days: int | None = None
    expire_days: int | None = None
    auto_supersede: bool = False
    id: UUID | None = None


@dataclass(frozen=True, slots=True)
class Decision:
    """What a gate, a curator or a subject decided. It is stored, and Explain shows it."""

    gate: Gate | None
    verdict: str
    reason: str
    state: State  # the statement's state afterwards
    target: str | None = None  # the statement's target afterwards, if that changes
    about_target: str | None = None  # the level that was decided on, if not the statement's
