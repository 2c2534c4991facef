"""An aggregate or a deduction rests on its inputs, and follows them in their own transaction."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.knowledge.belief_time import state_by_now
from memhouse_governance.knowledge.statement import GUARDED, SENSITIVITIES, TARGETS, Knowledge
from memhouse_governance.knowledge.states import PLACED, State, can_move
from memhouse_store.unit_of_work import UnitOfWork

if TYPE_CHECKING:
    from memhouse_governance.knowledge.journal import Journal

ENDED = (State.REJECTED, State.RETRACTED, State.REDACTED)

INPUTS = text("""
    SELECT i.knowledge_id AS derived_id, k.* FROM governance.inputs i, LATERAL (
        SELECT * FROM governance.knowledge WHERE id = i.input_id LIMIT 1) k
    WHERE i.knowledge_id = ANY (:ids)
""")
DEPENDANTS = text(
    "SELECT DISTINCT knowledge_id AS id FROM governance.inputs WHERE input_id = ANY (:ids)"
)
# Each source is recorded with what derived the statement, which is given once and then kept.
COPY_SUPPORT = text("""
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
CONTRADICTED = text("""
    SELECT knowledge_id FROM governance.rivals
    WHERE knowledge_id = ANY (:ids) AND is_later AND is_placed
""")
SOURCE_COUNT = text("""
    SELECT count(DISTINCT observation_id) AS sources FROM governance.published_support
    WHERE knowledge_id = ANY (:ids)
""")


def narrowest(inputs: Sequence[Knowledge]) -> str:
    return min((each.target for each in inputs), key=TARGETS.index)


def strictest(inputs: Sequence[Knowledge]) -> str:
    return max((each.sensitivity for each in inputs), key=SENSITIVITIES.index)


def owner_of(inputs: Sequence[Knowledge]) -> UUID | None:
    return next(filter(None, (each.owner_id for each in inputs if not each.is_shared)), None)


def can_rest_on(derived: Knowledge, inputs: Sequence[Knowledge]) -> bool:
    """Whoever may see it may see every input."""
    return (
        all(
            each.state in PLACED and each.subject_id in (None, derived.subject_id)
            for each in inputs
        )
        and all(each.is_shared or each.owner_id == derived.owner_id for each in inputs)
        and derived.owner_id == owner_of(inputs)
        and TARGETS.index(derived.target) <= TARGETS.index(narrowest(inputs))
        and derived.sensitivity == strictest([derived, *inputs])
        and not any(
            derived.subject_id
            and each.sensitivity in GUARDED
            and derived.subject_id not in (each.audience or [derived.subject_id])
            for each in inputs
        )
    )


def resting_on(derived: Knowledge, inputs: Sequence[Knowledge]) -> Knowledge:
    """Only somebody who said every input has said it. It holds from the last, and expires first."""
    said_by = frozenset.intersection(*(each.said_by for each in inputs))
    behind = frozenset().union(*(each.said_by | each.echoed_by for each in inputs))
    dated = [derived, *inputs] if derived.derivation == "deduction" else inputs
    expiries = (each.expires_at for each in dated if each.expires_at)
    return replace(
        derived,
        said_at=max(each.said_at for each in inputs),
        last_said_at=max(each.last_said_at for each in inputs),
        said_by=said_by,
        echoed_by=behind - said_by,
        document_ids=frozenset().union(*(each.document_ids for each in inputs)),
        expires_at=min(expiries, default=None),
    )


async def has_two_sources(uow: UnitOfWork, inputs: Sequence[Knowledge]) -> bool:
    """Two statements from one message, or from one version, have one."""
    counted = await uow.one(SOURCE_COUNT, ids=[each.id for each in inputs])
    return len(inputs) > 1 and counted.sources > 1


async def contradicted(uow: UnitOfWork, statements: Sequence[Knowledge]) -> set[UUID]:
    """Nothing rests on the earlier side of a contradiction, as it would repeat it unmarked."""
    ids = [each.id for each in statements if each.has_rivals]
    return {row.knowledge_id for row in await uow.rows(CONTRADICTED, ids=ids)} if ids else set()


async def dependants_of(uow: UnitOfWork, input_ids: Collection[UUID]) -> list[UUID]:
    return [row.id for row in await uow.rows(DEPENDANTS, ids=list(input_ids))]


async def follow_inputs(journal: "Journal", input_ids: Collection[UUID]) -> None:
    """Inputs are locked before what rests on them, and read only once that is locked."""
    uow = journal.uow
    dependants = await journal.lock(await dependants_of(uow, input_ids))
    inputs_of = defaultdict(list)
    for row in await uow.rows(INPUTS, ids=[each.id for each in dependants]):
        each = journal.latest(row)
        inputs_of[row.derived_id].append(replace(each, state=state_by_now(each, journal.now)))
    for derived in dependants:
        inputs = inputs_of[derived.id]
        if any(each.state is State.REDACTED for each in inputs):
            if can_move(derived.state, State.REDACTED):
                journal.shift(derived, State.REDACTED, "input_redacted")
        elif derived.state not in ENDED:
            await _follow(journal, derived, inputs)


async def _follow(journal: "Journal", derived: Knowledge, inputs: Sequence[Knowledge]) -> None:
    is_sourced = derived.derivation == "aggregate" or await has_two_sources(journal.uow, inputs)
    if not (is_sourced and can_rest_on(derived, inputs)):
        journal.shift(derived, State.RETRACTED, "input_withdrawn")
        return
    if await contradicted(journal.uow, inputs):
        journal.shift(derived, State.RETRACTED, "input_contradicted")
        return
    gained = await journal.uow.rows(COPY_SUPPORT, id=derived.id, producer=None)
    if (followed := resting_on(derived, inputs)) != derived or gained:
        journal.change(followed, "followed_inputs", {"corroboration": followed.corroboration})
