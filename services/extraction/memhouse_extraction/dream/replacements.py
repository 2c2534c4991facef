"""Finds, among a pass's changed statements, the replacements that extraction did not make.

They are those of statements that an earlier release stored or that passed the gates late, and
those that only the dream-time model saw.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple
from uuid import UUID

from memhouse_extraction.changes import memory, rules
from memhouse_extraction.changes.comparison import confirm_by_rule, replacements_by_rule
from memhouse_extraction.changes.memory import Speaker
from memhouse_extraction.llm.verifier import Verifier
from memhouse_extraction.own_statement import OwnStatement, Replacement
from memhouse_store.database import Store
from memhouse_store.sql import Query


class Contradiction(NamedTuple):
    """Two statements that contradict each other."""

    knowledge_id: UUID
    rival_id: UUID


SELECT_CONTRADICTIONS = Query(
    Contradiction,
    """
    SELECT knowledge_id, rival_id FROM governance.contradictions
    WHERE knowledge_id = ANY (:ids) AND is_placed AND NOT is_later
    """,
)
SELECT_SPEAKERS = Query(
    Speaker,
    """
    SELECT DISTINCT person_id AS id, scope_id,
           coalesce((SELECT name FROM ingest.published_peers WHERE id = person_id), '') AS name
    FROM governance.own_statements WHERE id = ANY (:ids)
    """,
)


async def find_replacements(
    store: Store,
    account_id: UUID,
    delta_ids: Collection[UUID],
    new_contradictions: Sequence[Contradiction],
    verifier: Verifier,
) -> list[Replacement]:
    async with store.unit_of_work(account_id, generic_plans=True) as uow:
        stored = []
        if verifier.has_model:
            stored = await uow.rows(SELECT_CONTRADICTIONS, ids=list(delta_ids))
        contradictions = {*new_contradictions, *stored}
        ids = list({*delta_ids, *(end for pair in contradictions for end in pair)})
        speakers = await uow.rows(SELECT_SPEAKERS, ids=ids)
        involved = await memory.read_memories(
            uow, speakers, (), len(ids), memory.SELECT_BY_ID, ids=ids
        )
        updates = {
            speaker: [s for s in map(_with_cue, each.statements) if s.cue and s.id in delta_ids]
            for speaker, each in involved.items()
        }
        updating = [speaker for speaker in speakers if updates[speaker]]
        memories = await memory.read_memories(uow, updating, (), memory.MAX_STATEMENTS)
    found = []
    for speaker in speakers:
        by_rule = []
        if new := updates[speaker]:
            new_ids = {each.id for each in new}
            others = [each for each in memories[speaker].statements if each.id not in new_ids]
            by_rule = await replacements_by_rule(new, others)
        own = involved[speaker].statements
        contradicting = _own_pairs(own, contradictions, by_rule) if verifier.has_model else []
        # One call for each person, so that no prompt has two people's statements.
        found += await confirm_by_rule(verifier, by_rule + contradicting)
    return found


def _with_cue(statement: OwnStatement) -> OwnStatement:
    return replace(statement, cue=statement.cue or rules.cue_of(statement, ""))


def _own_pairs(
    statements: Sequence[OwnStatement],
    contradictions: Collection[Contradiction],
    settled: Sequence[Replacement],
) -> list[Replacement]:
    """The contradictions between two current statements of one person, apart from settled ones."""
    current = {each.id: each for each in statements if each.is_current}
    done = {each.earlier.id for each in settled}
    pairs = {
        Replacement.between(current[one], current[other])
        for one, other in contradictions
        if one in current and other in current
    }
    ordered = (p for p in pairs if p.earlier.said_at < p.later.said_at and p.earlier.id not in done)
    return sorted(ordered, key=lambda pair: (pair.later.order, pair.earlier.order))
