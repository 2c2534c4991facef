"""The gates and the presets, as tables."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest

from memhouse_governance.gates.policy import decide
from memhouse_governance.gates.presets import PLACE, PRESETS
from memhouse_governance.gates.rules import REVIEW
from memhouse_governance.knowledge.decision import Rule
from memhouse_governance.knowledge.identity import shared_identity
from memhouse_governance.knowledge.statement import Knowledge, merge_support
from memhouse_governance.knowledge.states import IllegalTransition, State, check_transition

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def knowledge(target, sensitivity, evidence="direct", speakers=1, state=State.PROPOSED):
    said_by = frozenset(uuid4() for _ in range(speakers))
    return Knowledge(uuid4(), uuid4(), state, target, sensitivity, evidence, 1.0, NOW, NOW, said_by)


@pytest.mark.parametrize(
    ("target", "sensitivity", "if_direct", "if_indirect"),
    [
        ("peer", "public", "active", "provisional"),
        ("peer", "internal", "active", "provisional"),
        ("peer", "personal", "active", "provisional"),
        ("peer", "restricted", "provisional", "provisional"),
        ("scope", "public", "active", "active"),
        ("scope", "internal", "active", "active"),
        ("scope", "personal", "held", "held"),
        ("scope", "restricted", "held", "held"),
        ("account", "public", "held", "held"),
        ("account", "internal", "held", "held"),
        ("account", "personal", "held", "held"),
        ("account", "restricted", "held", "held"),
    ],
)
def test_the_standard_preset(target, sensitivity, if_direct, if_indirect):
    rule = PRESETS["standard"][target, sensitivity]

    assert [
        decide(knowledge(target, sensitivity, evidence), rule)[-1].state
        for evidence in ("direct", "indirect")
    ] == [if_direct, if_indirect]


TWO_SOURCES = Rule("auto_keep", "indirect", "auto_place", 2)


@pytest.mark.parametrize(
    ("proposal", "rule", "ending"),
    [
        (knowledge("peer", "public"), REVIEW, ("a", "review", "no_rule")),
        (knowledge("peer", "public"), Rule("auto_reject"), ("a", "reject", "rule")),
        (knowledge("peer", "public"), Rule("auto_keep"), ("b", "review", "rule")),
        (knowledge("peer", "restricted"), PLACE, ("b", "review", "restricted")),
        (knowledge("scope", "personal"), PLACE, ("b", "review", "consent")),
        (knowledge("scope", "public"), TWO_SOURCES, ("b", "review", "corroboration")),
        (knowledge("scope", "public", speakers=2), TWO_SOURCES, ("b", "place", "rule")),
    ],
)
def test_other_rules(proposal, rule, ending):
    last = decide(proposal, rule)[-1]

    assert (last.gate, last.verdict, last.reason) == ending


@pytest.mark.parametrize("state", [State.ACTIVE, State.PROVISIONAL, State.REJECTED])
def test_a_merge_never_loosens_a_statement(state):
    after = merge_support(knowledge("peer", "personal", state=state), knowledge("scope", "public"))

    assert (after.target, after.sensitivity, after.state) == ("peer", "personal", state)


def test_a_rejection_cannot_be_undone():
    with pytest.raises(IllegalTransition):
        check_transition(State.REJECTED, State.ACTIVE)


def test_identity_ignores_spelling_but_not_meaning():
    scope, orla, always = uuid4(), uuid4(), (None, None)
    first = shared_identity(scope, orla, "Orla's café opens.", always)

    assert shared_identity(scope, orla, " orla’s  cafe\u0301 opens", always) == first
    assert first not in {
        shared_identity(uuid4(), orla, "Orla's café opens.", always),
        shared_identity(scope, None, "Orla's café opens.", always),
        shared_identity(scope, orla, "Orla's café closes.", always),
        shared_identity(scope, orla, "Orla's café opens.", (NOW, None)),
    }
