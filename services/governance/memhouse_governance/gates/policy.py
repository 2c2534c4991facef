"""The two gates, as pure rules. Confidence opens neither."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from memhouse_governance.knowledge.statement import GUARDED, Knowledge
from memhouse_governance.knowledge.states import PLACED, State


@dataclass(frozen=True, slots=True)
class Rule:
    """With no arguments, the rule that holds where none is written."""

    gate_a: Literal["auto_keep", "auto_reject", "review"] = "review"
    minimum_evidence: Literal["direct", "indirect"] = "indirect"
    gate_b: Literal["auto_place", "review"] = "review"
    minimum_corroboration: int = 1
    revalidate_days: int | None = None
    expire_days: int | None = None
    auto_supersede: bool = False
    id: UUID | None = None


@dataclass(frozen=True, slots=True)
class Decision:
    gate: Literal["a", "b"] | None
    verdict: str
    reason: str
    state: State  # in which it leaves the statement
    target: str | None = None  # at which it leaves the statement, if that changes
    about: str | None = None  # the level that it concerns, if not the statement's


def needs_consent(knowledge: Knowledge, target: str) -> bool:
    """What is restricted and about the scope is nobody's to consent to. What is personal is."""
    if knowledge.subject_id:
        is_guarded = knowledge.sensitivity in GUARDED or knowledge.owner_id is not None
        return target != "peer" and is_guarded
    return target != "peer" and knowledge.sensitivity == "personal"


def lacks_consent(knowledge: Knowledge, target: str) -> bool:
    return needs_consent(knowledge, target) and target not in knowledge.consents


def waiting(knowledge: Knowledge) -> State:
    return State.PROVISIONAL if knowledge.target == "peer" else State.HELD


def decide(knowledge: Knowledge, rule: Rule) -> list[Decision]:
    """Gate A decides whether a proposal is kept and, if it is, Gate B whether it is placed."""
    first = _gate_a(knowledge, rule)
    return [first, _gate_b(knowledge, rule)] if first.verdict == "keep" else [first]


def _is_first_hand(knowledge: Knowledge) -> bool:
    """For what only its owner will see, their word is enough, unless it is of another present."""
    is_own_affair = knowledge.subject_id in (None, knowledge.owner_id) and not knowledge.derivation
    is_own = knowledge.owner_id is not None and knowledge.target == "peer" and is_own_affair
    return knowledge.evidence == "direct" or is_own


def _gate_a(knowledge: Knowledge, rule: Rule) -> Decision:
    if rule.gate_a == "auto_reject":
        return Decision("a", "reject", "rule", State.REJECTED)
    if rule.gate_a == "review":
        return Decision("a", "review", "rule" if rule.id else "no_rule", waiting(knowledge))
    if rule.minimum_evidence == "direct" and not _is_first_hand(knowledge):
        return Decision("a", "review", "evidence", waiting(knowledge))
    return Decision("a", "keep", "rule", knowledge.state)


def _gate_b(knowledge: Knowledge, rule: Rule) -> Decision:
    state = waiting(knowledge)
    # No rule can waive these two.
    if knowledge.sensitivity == "restricted":
        return Decision("b", "review", "restricted", state)
    if lacks_consent(knowledge, knowledge.target):
        return Decision("b", "review", "consent", state)
    if rule.gate_b == "review":
        return Decision("b", "review", "rule", state)
    if knowledge.corroboration < rule.minimum_corroboration:
        return Decision("b", "review", "corroboration", state)
    return Decision("b", "place", "rule", State.ACTIVE)


def place_approved(knowledge: Knowledge) -> Decision:
    """Gate B after a curator. While a wider level waits for consent, the present one serves."""
    wanted = knowledge.wanted_target
    placed = knowledge.state if knowledge.state in PLACED else State.ACTIVE
    if not lacks_consent(knowledge, wanted):
        return Decision("b", "place", "approved", placed, wanted)
    state = State.HELD if lacks_consent(knowledge, knowledge.target) else placed
    return Decision("b", "wait", "consent", state, about=wanted)
