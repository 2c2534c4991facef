"""What a subject may decide. Each function takes a locked statement and returns its new form."""

from collections.abc import Sequence
from dataclasses import replace

from memhouse.errors import Conflict, InvalidArgument
from memhouse_governance.dream.contradictions import Contradiction, clear_doubt, with_outdated_by
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.policy import needs_consent
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.statement import TARGETS, Knowledge
from memhouse_governance.knowledge.states import LAPSED, PLACED, QUESTIONED, State, can_transition

CONFIRMABLE = QUESTIONED | {State.STALE}


def _wrong_state_error(knowledge: Knowledge, verb: str) -> Conflict:
    return Conflict(f"You cannot {verb} a statement that is {knowledge.state}.", "knowledge_id")


def _require_wider_level(target: str) -> None:
    if target == "peer":
        raise InvalidArgument("target must be scope or account.", "target")


def give_consent(gatekeeper: Gatekeeper, knowledge: Knowledge, target: str) -> Knowledge:
    """Record the consent. The follow-up job then runs Gate B again."""
    _require_wider_level(target)
    if knowledge.subject_id is None:
        raise Conflict("It is about somebody or something else, so you cannot consent to it.")
    if not needs_consent(knowledge, target):
        raise Conflict("It is shared already, and needs no consent.", "knowledge_id")
    if knowledge.state in (State.REDACTED, State.SUPERSEDED):
        raise _wrong_state_error(knowledge, "consent to")
    if target in knowledge.consents:
        return knowledge
    knowledge = replace(
        knowledge,
        consents=knowledge.consents | {target},
        withdrawn_consents=knowledge.withdrawn_consents - {target},
        follow_up=True,
    )
    decision = Decision(None, "consent", "subject", knowledge.state, about_target=target)
    return gatekeeper.journal.decide(knowledge, decision)


def withdraw_consent(gatekeeper: Gatekeeper, knowledge: Knowledge, target: str) -> Knowledge:
    """Narrow it to the widest level that still has consent. A curator's approval is kept."""
    _require_wider_level(target)
    if not needs_consent(knowledge, target):
        raise Conflict("This statement rests on no consent. Contest or redact it.", "knowledge_id")
    if target in knowledge.withdrawn_consents:
        return knowledge
    knowledge = replace(
        knowledge,
        consents=knowledge.consents - {target},
        withdrawn_consents=knowledge.withdrawn_consents | {target},
    )
    lowered = None
    if knowledge.target == target and knowledge.effective_state in PLACED | LAPSED:
        below = TARGETS[: TARGETS.index(target)]
        lowered = [level for level in below if level == "peer" or level in knowledge.consents][-1]
        knowledge = replace(knowledge, approved_target=knowledge.wanted_target)
    decision = Decision(None, "withdraw_consent", "subject", knowledge.state, lowered, target)
    return gatekeeper.journal.decide(knowledge, decision)


def _decide(
    gatekeeper: Gatekeeper, knowledge: Knowledge, state: State, verdict: str, note: str = ""
) -> Knowledge:
    if knowledge.state is state:
        return knowledge
    if not can_transition(knowledge.effective_state, state):
        raise _wrong_state_error(knowledge, verdict)
    decision = Decision(None, verdict, "subject", state)
    return gatekeeper.journal.decide(replace(knowledge, deferred_until=None), decision, note=note)


def contest(gatekeeper: Gatekeeper, knowledge: Knowledge, note: str) -> Knowledge:
    return _decide(gatekeeper, knowledge, State.CONTESTED, "contest", note)


def redact(gatekeeper: Gatekeeper, knowledge: Knowledge) -> Knowledge:
    return _decide(gatekeeper, knowledge, State.REDACTED, "redact")


def confirm(gatekeeper: Gatekeeper, knowledge: Knowledge, reason: str = "subject") -> Knowledge:
    """A confirmation counts as direct evidence for the gates. It is never consent."""
    in_doubt = knowledge.state is State.ACTIVE and reason == "answer"
    if knowledge.state not in CONFIRMABLE and not in_doubt:
        raise _wrong_state_error(knowledge, "confirm")
    if knowledge.state is State.CONTESTED and knowledge.is_shared and not knowledge.subject_id:
        raise Conflict("Somebody whom it names may have contested it, so a curator decides.")
    decision = Decision(None, "confirm", reason, knowledge.state)
    evidence = "direct" if knowledge.subject_id else knowledge.evidence
    knowledge = replace(knowledge, evidence=evidence, follow_up=True)
    if in_doubt:
        return gatekeeper.set_dates(gatekeeper.journal.decide(clear_doubt(knowledge), decision))
    return gatekeeper.reevaluate(gatekeeper.journal.decide(knowledge, decision), "confirmed")


def deny(
    gatekeeper: Gatekeeper, knowledge: Knowledge, contradictions: Sequence[Contradiction]
) -> Knowledge:
    """The subject says that it is false: end it if it was placed, and otherwise reject it."""
    if knowledge.state in PLACED:
        knowledge, state = replace(knowledge, expires_at=gatekeeper.journal.now), State.EXPIRED
        if contradictions:
            knowledge, state = with_outdated_by(knowledge, contradictions[0]), State.SUPERSEDED
    else:
        knowledge, state = replace(knowledge, approved_target=None), State.REJECTED
    return gatekeeper.journal.decide(knowledge, Decision(None, "deny", "answer", state))
