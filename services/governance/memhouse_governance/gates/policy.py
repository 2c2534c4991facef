"""The two gates, as pure functions. A model's confidence opens neither."""

from memhouse_governance.knowledge.decision import Decision, Rule
from memhouse_governance.knowledge.statement import SENSITIVE, Knowledge
from memhouse_governance.knowledge.states import PLACED, State


def needs_consent(knowledge: Knowledge, target: str) -> bool:
    """Whether placing it at that level needs its subject's consent.

    With no subject, a personal statement is about somebody absent and still needs theirs. A
    restricted one is about the scope, so there is nobody to ask.
    """
    if knowledge.subject_id:
        is_private = knowledge.sensitivity in SENSITIVE or knowledge.owner_id is not None
        return target != "peer" and is_private
    return target != "peer" and knowledge.sensitivity == "personal"


def lacks_consent(knowledge: Knowledge, target: str) -> bool:
    return needs_consent(knowledge, target) and target not in knowledge.consents


def waiting_state(knowledge: Knowledge) -> State:
    """The state in which it waits at a gate."""
    return State.PROVISIONAL if knowledge.target == "peer" else State.HELD


def decide(knowledge: Knowledge, rule: Rule) -> list[Decision]:
    """Gate A decides whether a proposal is kept and, if it is, Gate B whether it is placed."""
    first = _gate_a(knowledge, rule)
    return [first, _gate_b(knowledge, rule)] if first.verdict == "keep" else [first]


def _is_first_hand(knowledge: Knowledge) -> bool:
    """An owner's word is enough for what only they will see, unless another Peer is its subject."""
    about_owner = knowledge.subject_id in (None, knowledge.owner_id) and not knowledge.derivation
    for_owner_only = knowledge.owner_id is not None and knowledge.target == "peer"
    return knowledge.evidence == "direct" or (for_owner_only and about_owner)


def _gate_a(knowledge: Knowledge, rule: Rule) -> Decision:
    if rule.gate_a == "auto_reject":
        return Decision("a", "reject", "rule", State.REJECTED)
    if rule.gate_a == "review":
        return Decision("a", "review", "rule" if rule.id else "no_rule", waiting_state(knowledge))
    if rule.minimum_evidence == "direct" and not _is_first_hand(knowledge):
        return Decision("a", "review", "evidence", waiting_state(knowledge))
    return Decision("a", "keep", "rule", knowledge.state)


def _gate_b(knowledge: Knowledge, rule: Rule) -> Decision:
    state = waiting_state(knowledge)
    # No rule can waive these two checks.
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
    """Gate B after a curator's approval.

    While the approved level waits for consent, the statement is placed at its present one.
    """
    wanted = knowledge.wanted_target
    placed = knowledge.state if knowledge.state in PLACED else State.ACTIVE
    if not lacks_consent(knowledge, wanted):
        return Decision("b", "place", "approved", placed, wanted)
    state = State.HELD if lacks_consent(knowledge, knowledge.target) else placed
    return Decision("b", "wait", "consent", state, about_target=wanted)
