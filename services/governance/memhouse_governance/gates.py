"""The two gates, as pure rules. Confidence opens neither."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from memhouse_governance.knowledge import Knowledge
from memhouse_governance.states import State


@dataclass(frozen=True, slots=True)
class Rule:
    """With no arguments, the rule that holds where none is written."""

    gate_a: Literal["auto_keep", "auto_reject", "review"] = "review"
    minimum_evidence: Literal["direct", "indirect"] = "indirect"
    gate_b: Literal["auto_place", "review"] = "review"
    minimum_corroboration: int = 1
    id: UUID | None = None


@dataclass(frozen=True, slots=True)
class Decision:
    gate: Literal["a", "b"]
    verdict: Literal["keep", "reject", "place", "review"]
    reason: Literal["rule", "no_rule", "evidence", "restricted", "consent", "corroboration"]
    state: State  # in which it leaves the statement


def decide(knowledge: Knowledge, rule: Rule) -> list[Decision]:
    """Gate A decides whether a proposal is kept and, if it is, Gate B whether it is placed."""
    first = _gate_a(knowledge, rule)
    return [first, _gate_b(knowledge, rule)] if first.verdict == "keep" else [first]


def _waiting(knowledge: Knowledge) -> State:
    return State.PROVISIONAL if knowledge.target == "peer" else State.HELD


def _gate_a(knowledge: Knowledge, rule: Rule) -> Decision:
    if rule.gate_a == "auto_reject":
        return Decision("a", "reject", "rule", State.REJECTED)
    if rule.gate_a == "review":
        return Decision("a", "review", "rule" if rule.id else "no_rule", _waiting(knowledge))
    if rule.minimum_evidence == "direct" and knowledge.evidence != "direct":
        return Decision("a", "review", "evidence", _waiting(knowledge))
    return Decision("a", "keep", "rule", knowledge.state)


def _gate_b(knowledge: Knowledge, rule: Rule) -> Decision:
    waiting = _waiting(knowledge)
    # No rule can waive these two.
    if knowledge.sensitivity == "restricted":
        return Decision("b", "review", "restricted", waiting)
    if knowledge.sensitivity == "personal" and knowledge.target != "peer":
        return Decision("b", "review", "consent", waiting)
    if rule.gate_b == "review":
        return Decision("b", "review", "rule", waiting)
    if knowledge.corroboration < rule.minimum_corroboration:
        return Decision("b", "review", "corroboration", waiting)
    return Decision("b", "place", "rule", State.ACTIVE)
