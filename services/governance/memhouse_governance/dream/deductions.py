"""Checks a deduction against what is stored now, and passes it through the gates."""

from collections.abc import Sequence
from dataclasses import replace

from memhouse.governance.v1 import dream_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.dream.store_derived import draft, propose
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.knowledge.derived import can_derive_from, with_support_of
from memhouse_governance.knowledge.inputs import contradicted_ids, has_two_sources
from memhouse_governance.knowledge.statement import SENSITIVITIES, Knowledge
from memhouse_rpc.wire_values import enum_word

INFERRED = 0.6


async def deduce(
    gatekeeper: Gatekeeper,
    proposed: pb.ProposedDeduction,
    inputs: Sequence[Knowledge],
    by: Producer,
) -> bool:
    journal, uow = gatekeeper.journal, gatekeeper.journal.uow
    if not await has_two_sources(uow, inputs) or await contradicted_ids(uow, inputs):
        return False
    wanted = draft("deduction", inputs)
    claimed = enum_word(knowledge_pb2.Sensitivity, proposed.sensitivity)
    wanted = replace(
        wanted,
        kind=enum_word(knowledge_pb2.Kind, proposed.kind),
        sensitivity=max(wanted.sensitivity, claimed, key=SENSITIVITIES.index),
        evidence="indirect",  # nobody said it
        confidence=round(wanted.confidence * INFERRED, 2),
    )
    if not can_derive_from(wanted, inputs):
        return False
    if deduction := await propose(journal, wanted, proposed.statement, inputs, by):
        journal.stage(with_support_of(gatekeeper.evaluate(deduction), inputs))
        await journal.flush()
    return bool(deduction)
