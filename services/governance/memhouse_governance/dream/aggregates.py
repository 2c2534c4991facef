"""Keeps one aggregate for the members of a set that the same readers see."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from uuid import UUID

from sqlalchemy import text

from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.dream.membership import Membership, aggregate_of, membership_in
from memhouse_governance.dream.store_derived import draft, propose
from memhouse_governance.gates.policy import lacks_consent
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.decision import Decision
from memhouse_governance.knowledge.inputs import contradicted_ids
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import PLACED, State

MOST_MEMBERS = 20
PRODUCER = Producer(
    provider="memhouse",
    model="membership",
    model_version="1",
    prompt_version="none",
    pipeline_version="dream-1",
)

IN_SET = text("""
    SELECT id, statement,
           ARRAY(SELECT input_id FROM governance.inputs WHERE knowledge_id = id) AS inputs
    FROM governance.knowledge WHERE set_key = :key AND state IN ('active', 'needs_revalidation')
""")
ENDED_BY_PEOPLE = text("""
    SELECT ARRAY(SELECT input_id FROM governance.inputs WHERE knowledge_id = id) AS inputs
    FROM governance.knowledge WHERE set_key = :key AND derivation IS NOT NULL
       AND state IN ('rejected', 'contested', 'redacted')
""")


async def form_sets(journal: Journal, set_keys: Collection[bytes]) -> int:
    """The caller has the scope to itself. Return how many aggregates are new."""
    return sum([await _form(journal, key) for key in sorted(set_keys)])


async def _form(journal: Journal, key: bytes) -> int:
    rows = {row.id: row for row in await journal.uow.rows(IN_SET, key=key)}
    placed = [each for each in await journal.lock(rows) if each.state in PLACED]
    members = {id_: member for id_, row in rows.items() if (member := membership_in(row.statement))}
    groups, in_doubt = defaultdict(list), await contradicted_ids(journal.uow, placed)
    for each in placed:
        if each.id in members and each.id not in in_doubt:
            groups[each.visibility_key].append(each)
    wanted = {frozenset(k.id for k in group): group for group in groups.values()}
    for each in placed:
        if each.derivation and not wanted.pop(frozenset(rows[each.id].inputs), None):
            journal.transition(each, State.RETRACTED, "set_changed")
    # A longer list would only say again what somebody has had taken down.
    ended = await journal.uow.rows(ENDED_BY_PEOPLE, key=key) if wanted else []
    allowed = [wanted[ids] for ids in wanted if not any(ids >= {*e.inputs} for e in ended)]
    added = [await _add(journal, key, group, members) for group in allowed]
    await journal.flush()
    return sum(added)


async def _add(
    journal: Journal, key: bytes, inputs: Sequence[Knowledge], members: dict[UUID, Membership]
) -> bool:
    """It says nothing that its inputs do not, so what placed them all places it."""
    statement = aggregate_of([members[each.id] for each in inputs])
    if statement is None or len(inputs) > MOST_MEMBERS:
        return False
    consents = frozenset.intersection(*(each.consents for each in inputs))
    wanted = replace(draft("aggregate", inputs), set_key=key, consents=consents)
    if not (aggregate := await propose(journal, wanted, statement, inputs, PRODUCER)):
        return False
    aggregate = replace(aggregate, consents=consents - aggregate.withdrawn_consents)
    target = "peer" if lacks_consent(aggregate, aggregate.target) else aggregate.target
    journal.decide(aggregate, Decision("b", "place", "inputs_placed", State.ACTIVE, target))
    return True
