"""Reads the inputs of derived statements, and works out what a change to an input does to them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.knowledge.derived import can_derive_from, with_support_of
from memhouse_governance.knowledge.producer import producer_values
from memhouse_governance.knowledge.rows import StoredKnowledge
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_governance.knowledge.states import State, can_transition
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

ENDED = (State.REJECTED, State.RETRACTED, State.REDACTED)


@dataclass(slots=True)
class _InputRow(StoredKnowledge):
    derived_id: UUID


SELECT_INPUTS = Query(
    _InputRow,
    """
    SELECT i.knowledge_id AS derived_id, k.* FROM governance.inputs i, LATERAL (
        SELECT * FROM governance.knowledge WHERE id = i.input_id LIMIT 1) k
    WHERE i.knowledge_id = ANY (:ids)
    """,
)
SELECT_DERIVED_IDS = Query(
    UUID, "SELECT DISTINCT knowledge_id FROM governance.inputs WHERE input_id = ANY (:ids)"
)
# With no :producer, the new rows get the one that the statement was first derived with.
COPY_INPUT_PROVENANCE = Statement("""
    WITH producer AS (SELECT coalesce(:producer ::text[], (
        SELECT ARRAY[provider, model, model_version, prompt_version, pipeline_version]
        FROM governance.provenance WHERE knowledge_id = :id AND basis = 'derived' LIMIT 1)) AS p)
    INSERT INTO governance.provenance (
        knowledge_id, observation_id, document_id, span_start, span_end, basis, provider, model,
        model_version, prompt_version, pipeline_version)
    SELECT :id, observation_id, document_id, span_start, span_end, 'derived',
           p[1], p[2], p[3], p[4], p[5]
    FROM producer, governance.published_support
    WHERE knowledge_id = ANY (ARRAY(
        SELECT input_id FROM governance.inputs WHERE knowledge_id = :id))
    ON CONFLICT DO NOTHING RETURNING observation_id
""")
SELECT_CONTRADICTED_IDS = Query(
    UUID,
    """
    SELECT knowledge_id FROM governance.rivals
    WHERE knowledge_id = ANY (:ids) AND is_later AND is_placed
    """,
)
COUNT_SOURCES = Query(
    int,
    """
    SELECT count(DISTINCT observation_id) FROM governance.published_support
    WHERE knowledge_id = ANY (:ids)
    """,
)


class Invalidation(NamedTuple):
    """The state that a derived statement must go to, because its inputs no longer support it."""

    state: State
    cause: str


async def derived_from(uow: UnitOfWork, input_ids: Collection[UUID]) -> list[UUID]:
    """The aggregates and deductions that have any of these inputs."""
    return await uow.rows(SELECT_DERIVED_IDS, ids=list(input_ids))


async def load_inputs(
    uow: UnitOfWork, derived_ids: Sequence[UUID]
) -> defaultdict[UUID, list[StoredKnowledge]]:
    inputs: defaultdict[UUID, list[StoredKnowledge]] = defaultdict(list)
    for row in await uow.rows(SELECT_INPUTS, ids=derived_ids):
        inputs[row.derived_id].append(row)
    return inputs


async def has_two_sources(uow: UnitOfWork, inputs: Sequence[Knowledge]) -> bool:
    """Two statements from one message, or from one document version, count as one source."""
    sources = await uow.one(COUNT_SOURCES, ids=[each.id for each in inputs])
    return len(inputs) > 1 and sources > 1


async def contradicted_ids(uow: UnitOfWork, statements: Sequence[Knowledge]) -> set[UUID]:
    """Those that a later, placed statement contradicts.

    They cannot be inputs: the derived statement would repeat them without the contradiction's mark.
    """
    ids = [each.id for each in statements if each.has_rivals]
    return set(await uow.rows(SELECT_CONTRADICTED_IDS, ids=ids)) if ids else set()


async def copy_input_provenance(
    uow: UnitOfWork, derived_id: UUID, producer: Producer | None = None
) -> bool:
    """Make its inputs' sources a derived statement's own. Return whether it gained any."""
    values = None if producer is None else list(producer_values(producer).values())
    return await uow.exists(COPY_INPUT_PROVENANCE, id=derived_id, producer=values)


async def recheck_derived(
    uow: UnitOfWork, derived: Knowledge, inputs: Sequence[Knowledge]
) -> Invalidation | Knowledge | None:
    """After an input changed: how it ends, or its updated form, or None if nothing follows."""
    if any(each.state is State.REDACTED for each in inputs):
        can_redact = can_transition(derived.state, State.REDACTED)
        return Invalidation(State.REDACTED, "input_redacted") if can_redact else None
    if derived.state in ENDED:
        return None
    has_sources = derived.derivation == "aggregate" or await has_two_sources(uow, inputs)
    if not (has_sources and can_derive_from(derived, inputs)):
        return Invalidation(State.RETRACTED, "input_withdrawn")
    if await contradicted_ids(uow, inputs):
        return Invalidation(State.RETRACTED, "input_contradicted")
    gained_sources = await copy_input_provenance(uow, derived.id)
    updated = with_support_of(derived, inputs)
    return updated if updated != derived or gained_sources else None
