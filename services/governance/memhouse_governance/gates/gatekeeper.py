"""Takes statements through the gates of one scope, and records each step in a journal."""

from dataclasses import dataclass, replace

from memhouse_governance.gates import policy
from memhouse_governance.gates.policy import Decision
from memhouse_governance.gates.rules import Rules
from memhouse_governance.knowledge import belief_time
from memhouse_governance.knowledge.journal import Journal
from memhouse_governance.knowledge.statement import Knowledge, merged
from memhouse_governance.knowledge.states import PLACED, WAITING, State


@dataclass(frozen=True)
class Gatekeeper:
    journal: Journal
    rules: Rules

    def judge(self, knowledge: Knowledge) -> Knowledge:
        """A curator's approval stands in for the rule. Nothing stands in for consent."""
        if not knowledge.corroboration:
            return self.journal.shift(knowledge, State.RETRACTED, "support_withdrawn")
        was_placed = knowledge.state in PLACED
        knowledge = self._consented_automatically(knowledge)
        if knowledge.approved_target:
            knowledge = self.journal.decide(knowledge, policy.place_approved(knowledge))
        else:
            rule = self.rules.of(knowledge)
            for decision in policy.decide(knowledge, rule):
                knowledge = self.journal.decide(knowledge, decision, rule)
        return self.renew(knowledge) if knowledge.state in PLACED and not was_placed else knowledge

    def judge_afresh(self, knowledge: Knowledge, cause: str) -> Knowledge:
        """For a statement that a person stands behind, whatever has become of it."""
        if knowledge.state is State.NEEDS_REVALIDATION:
            return self.renew(self.journal.shift(knowledge, State.ACTIVE, cause))
        if knowledge.state not in PLACED | WAITING:
            knowledge = self.journal.move(knowledge, State.PROPOSED, cause)
        return self.judge(knowledge)

    def renew(self, knowledge: Knowledge) -> Knowledge:
        rule = self.rules.of(knowledge)
        return self.journal.keep(belief_time.dated(knowledge, rule, self.journal.now))

    def add_support(self, stored: Knowledge, again: Knowledge) -> Knowledge:
        """New support never undoes what a person decided."""
        knowledge = self.journal.keep(merged(stored, again))
        if stored.state is State.RETRACTED or belief_time.revives(stored, again):
            return self.judge_afresh(knowledge, "said_again")
        if stored.state is State.PROPOSED or (
            stored.state in WAITING and _grounds(stored) != _grounds(knowledge)
        ):
            return self.judge(knowledge)
        if stored.state in PLACED:
            now = self.journal.now
            knowledge = belief_time.renewed(knowledge, again, self.rules.of(knowledge), now)
            if stored.state is not belief_time.state_by_now(
                replace(knowledge, state=State.ACTIVE), now
            ):
                knowledge = self.journal.shift(knowledge, State.ACTIVE, "said_again")
        return self.journal.keep(knowledge)

    def can_consent_automatically(self, knowledge: Knowledge) -> bool:
        return self.rules.automatic_consent and not knowledge.withdrawn_consents

    def _consented_automatically(self, knowledge: Knowledge) -> Knowledge:
        wanted = knowledge.wanted_target
        if not policy.lacks_consent(knowledge, wanted) or not self.can_consent_automatically(
            knowledge
        ):
            return knowledge
        decision = Decision(None, "consent", "automatic", knowledge.state, about=wanted)
        consenting = replace(knowledge, consents=knowledge.consents | {wanted})
        return self.journal.decide(consenting, decision)


def _grounds(knowledge: Knowledge) -> tuple[object, ...]:
    return knowledge.corroboration, knowledge.evidence, knowledge.approved_target
