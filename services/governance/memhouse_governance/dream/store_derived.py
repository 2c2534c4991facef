"""Stores an aggregate or a deduction, with its inputs and their sources."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import text

from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.dream.dedup_key import digest
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.derived import (
    narrowest_target,
    private_owner,
    strictest_sensitivity,
    with_support_of,
)
from memhouse_governance.knowledge.identity import owned_identity, shared_identity
from memhouse_governance.knowledge.inputs import copy_input_provenance
from memhouse_governance.knowledge.rows import INSERTED_COLUMNS, StoredKnowledge
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import State
from memhouse_store.ids import new_id
from memhouse_store.sql import Query

RENEWABLE: dict[str | None, tuple[State, ...]] = {
    "aggregate": (State.RETRACTED, State.EXPIRED),
    "deduction": (State.RETRACTED,),
}

# It holds while all of its inputs do. An event stays true after its end.
VALID_TIME = text("""
    SELECT max(relevant_from) FILTER (WHERE relevant_from > :said_at) AS relevant_from,
           min(relevant_until) FILTER (WHERE kind <> 'event') AS relevant_until
    FROM governance.knowledge WHERE id = ANY (:ids)
""")
# It has an identity of its own, so what people say never merges with it. It yields to their words.
UPSERT_DERIVED = Query(
    StoredKnowledge,
    f"""
    INSERT INTO governance.knowledge AS k (
        identity, statement, derivation, set_key, relevant_from, relevant_until, utc_offset,
        {", ".join(INSERTED_COLUMNS)})
    SELECT :identity, :statement, :derivation, :set_key, :relevant_from, :relevant_until,
           (SELECT utc_offset FROM governance.knowledge WHERE id = :latest_input),
           {", ".join(f":{name}" for name in INSERTED_COLUMNS)}
    WHERE NOT EXISTS (SELECT FROM governance.knowledge
                      WHERE identity = :as_said AND state <> 'retracted')
    ON CONFLICT (identity, account_id) DO UPDATE SET state = k.state RETURNING k.*
    """,
)
FORGET = [
    text(f"DELETE FROM governance.{table} WHERE knowledge_id = :id")
    for table in ("inputs", "provenance")
]
ADD_INPUTS = text(
    "INSERT INTO governance.inputs (knowledge_id, input_id) SELECT :id, unnest(:ids ::uuid[])"
)


def draft(derivation: str, inputs: Sequence[Knowledge]) -> Knowledge:
    """It is as restricted as its strictest input, and no surer than its weakest."""
    first = inputs[0]
    blank = Knowledge(
        id=new_id(),
        scope_id=first.scope_id,
        subject_id=next(filter(None, (each.subject_id for each in inputs)), None),
        owner_id=private_owner(inputs),
        state=State.PROPOSED,
        target=narrowest_target(inputs),
        sensitivity=strictest_sensitivity(inputs),
        evidence="direct" if all(each.evidence == "direct" for each in inputs) else "indirect",
        confidence=min(each.confidence for each in inputs),
        said_at=first.said_at,
        last_said_at=first.last_said_at,
        derivation=derivation,
    )
    return with_support_of(blank, inputs)


async def propose(
    journal: Journal, wanted: Knowledge, statement: str, inputs: Sequence[Knowledge], by: Producer
) -> Knowledge | None:
    """Return it as proposed, unless these words are already there, or a person has ended them."""
    uow = journal.uow
    valid = await uow.one(VALID_TIME, ids=[each.id for each in inputs], said_at=wanted.said_at)
    valid_time = valid.relevant_from, valid.relevant_until
    as_said = shared_identity(wanted.scope_id, wanted.subject_id, statement, valid_time)
    row = await uow.row(
        UPSERT_DERIVED,
        **{name: getattr(wanted, name) for name in (*INSERTED_COLUMNS, "derivation", "set_key")},
        **valid._asdict(),
        identity=owned_identity(digest(wanted.derivation, as_said.hex()), wanted.owner_id),
        as_said=owned_identity(as_said, wanted.owner_id),
        statement=statement,
        latest_input=max(inputs, key=lambda each: each.said_at).id,
    )
    if row is None:
        return None
    if (stored := journal.current(row)).state is not State.PROPOSED:
        if stored.state not in RENEWABLE[stored.derivation]:
            return None
        for statement_to_forget in FORGET:
            await uow.execute(statement_to_forget, id=stored.id)
        stored = journal.set_state(stored, State.PROPOSED, "derived_again")
    await uow.execute(ADD_INPUTS, id=stored.id, ids=[each.id for each in inputs])
    await copy_input_provenance(uow, stored.id, by)
    for each in inputs:
        if not each.is_input:
            journal.stage(replace(each, is_input=True))
    proposed = replace(
        wanted,
        id=stored.id,
        revision=stored.revision,
        shared_in=stored.shared_in,
        mask_reason=stored.mask_reason,
        withdrawn_consents=stored.withdrawn_consents,
    )
    return journal.record_change(proposed, "proposed", {"derivation": wanted.derivation})
