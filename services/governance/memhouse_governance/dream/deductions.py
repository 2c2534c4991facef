"""Checks a deduction against what is stored now, and passes it through the gates."""

from collections.abc import Sequence
from dataclasses import replace

from memhouse.governance.v1 import dream_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.dream.store_derived import draft_derived, propose_derived
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.knowledge.derived import can_derive_from, with_support_of
from memhouse_governance.knowledge.inputs import contradicted_ids, has_two_sources
from memhouse_governance.knowledge.statement import SENSITIVITIES, Knowledge
from memhouse_rpc.wire_values import enum_word

CONFIDENCE_FACTOR = 0.6  # times that of its least certain input


async def add_deduction(
    gatekeeper: Gatekeeper,
    proposed: pb.ProposedDeduction,
    inputs: Sequence[Knowledge],
    producer: Producer,
) -> bool:
    """Return whether it was stored."""
    journal, uow = gatekeeper.journal, gatekeeper.journal.uow
    if not await has_two_sources(uow, inputs) or await contradicted_ids(uow, inputs):
        return False
    wanted = draft_derived("deduction", inputs)
    claimed = enum_word(knowledge_pb2.Sensitivity, proposed.sensitivity)
    wanted = replace(
        wanted,
        kind=enum_word(knowledge_pb2.Kind, proposed.kind),
        sensitivity=max(wanted.sensitivity, claimed, key=SENSITIVITIES.index),
        evidence="indirect",  # nobody said it
        confidence=round(wanted.confidence * CONFIDENCE_FACTOR, 2),
    )
    if not can_derive_from(wanted, inputs):
        return False
    if deduction := await propose_derived(journal, wanted, proposed.statement, inputs, producer):
        journal.stage(with_support_of(gatekeeper.evaluate(deduction), inputs))
        await journal.flush()
    return bool(deduction)
