"""Keeps one aggregate for the members of a set that the same readers see."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple
from uuid import UUID

from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.dream.list_statements import (
    Membership,
    aggregate_statement,
    parse_membership,
)
from memhouse_governance.dream.store_derived import draft_derived, propose_derived
from memhouse_governance.gates.policy import lacks_consent
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.inputs import contradicted_ids
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED, State
from memhouse_store.sql import Query

MAX_MEMBERS = 20
PRODUCER = Producer(
    provider="memhouse",
    model="membership",
    model_version="1",
    prompt_version="none",
    pipeline_version="dream-1",
)


class _SetRow(NamedTuple):
    id: UUID
    statement: str
    inputs: list[UUID]


SELECT_SET = Query(
    _SetRow,
    """
    SELECT id, statement,
           ARRAY(SELECT input_id FROM governance.inputs WHERE knowledge_id = id) AS inputs
    FROM governance.knowledge WHERE set_key = :key AND state IN ('active', 'needs_revalidation')
""",
)
SELECT_REFUSED_INPUTS = Query(
    list[UUID],
    """
    SELECT ARRAY(SELECT input_id FROM governance.inputs WHERE knowledge_id = id) AS inputs
    FROM governance.knowledge WHERE set_key = :key AND derivation IS NOT NULL
       AND state IN ('rejected', 'contested', 'redacted')
""",
)


async def update_aggregates(journal: Journal, set_keys: Collection[bytes]) -> int:
    """Return how many aggregates are new. The caller holds the scope's lock exclusively."""
    return sum([await _update_set(journal, key) for key in sorted(set_keys)])


async def _update_set(journal: Journal, key: bytes) -> int:
    rows = {row.id: row for row in await journal.uow.rows(SELECT_SET, key=key)}
    placed = [each for each in await journal.lock(rows) if each.state in PLACED]
    members = {
        id_: member for id_, row in rows.items() if (member := parse_membership(row.statement))
    }
    groups, contradicted = defaultdict(list), await contradicted_ids(journal.uow, placed)
    for each in placed:
        if each.id in members and each.id not in contradicted:
            groups[each.visibility_key].append(each)
    wanted = {frozenset(k.id for k in group): group for group in groups.values()}
    for each in placed:
        if each.derivation and not wanted.pop(frozenset(rows[each.id].inputs), None):
            journal.transition(each, State.RETRACTED, "set_changed")
    # A longer list would repeat an aggregate that somebody rejected, contested or redacted.
    refused = await journal.uow.rows(SELECT_REFUSED_INPUTS, key=key) if wanted else []
    allowed = [wanted[ids] for ids in wanted if not any(ids >= set(inputs) for inputs in refused)]
    added = [await _add_aggregate(journal, key, group, members) for group in allowed]
    await journal.flush()
    return sum(added)


async def _add_aggregate(
    journal: Journal, key: bytes, inputs: Sequence[Knowledge], members: dict[UUID, Membership]
) -> bool:
    """An aggregate adds nothing to its inputs, which passed the gates, so it is placed at once."""
    statement = aggregate_statement([members[each.id] for each in inputs])
    if statement is None or len(inputs) > MAX_MEMBERS:
        return False
    consents = frozenset.intersection(*(each.consents for each in inputs))
    wanted = replace(draft_derived("aggregate", inputs), set_key=key, consents=consents)
    if not (aggregate := await propose_derived(journal, wanted, statement, inputs, PRODUCER)):
        return False
    aggregate = replace(aggregate, consents=consents - aggregate.withdrawn_consents)
    target = "peer" if lacks_consent(aggregate, aggregate.target) else aggregate.target
    journal.decide(aggregate, Decision("b", "place", "inputs_placed", State.ACTIVE, target))
    return True
