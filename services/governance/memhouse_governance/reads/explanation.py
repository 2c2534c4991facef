"""Answers "why do you believe this?" for a statement that the reader may see."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.governance.v1 import explanation_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.gates.rule_management import SELECT_RULES, rule_message
from memhouse_governance.knowledge.producer import ProducerRow
from memhouse_governance.reads.sources import count_sources, load_sources
from memhouse_governance.reads.visibility import VISIBLE_KNOWLEDGE, PublishedKnowledge, Viewer
from memhouse_rpc.wire_values import enum_number, format_id, format_time
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MAX_SOURCES = 100
MAX_EDGES = 100


class _DecisionRow(NamedTuple):
    id: UUID
    gate: str | None
    verdict: str
    reason: str
    target: str
    rule_id: UUID | None
    actor: str
    actor_key: str | None
    note: str | None
    at: datetime


class _EventRow(NamedTuple):
    from_state: str
    to_state: str
    cause: str
    decision_id: UUID | None
    at: datetime


class _Links(NamedTuple):
    replaces: list[UUID]
    inputs: list[UUID]


@dataclass(slots=True)
class _EdgeRow(ProducerRow):
    from_id: UUID
    to_id: UUID
    relation: str
    statement: str  # of the other end
    created_at: datetime
    dismissed_at: datetime | None


SELECT_DECISIONS = Query(
    _DecisionRow,
    """
    SELECT d.*, (SELECT key FROM ingest.published_peers
                 WHERE id = substring(actor FROM '^person:(.*)')::uuid) AS actor_key
    FROM governance.decisions d WHERE knowledge_id = :id ORDER BY revision
""",
)
SELECT_HISTORY = Query(
    _EventRow,
    """
    SELECT * FROM governance.lifecycle_events WHERE knowledge_id = :id AND from_state <> to_state
    ORDER BY revision
""",
)
SELECT_LINKS = Query(
    _Links,
    """
    SELECT ARRAY(SELECT id FROM governance.knowledge
                 WHERE replaced_by = :id AND forgotten_at IS NULL ORDER BY id) AS replaces,
           ARRAY(SELECT input_id FROM governance.inputs WHERE knowledge_id = :id ORDER BY 1)
               AS inputs
""",
)
SELECT_EDGES = Query(
    _EdgeRow,
    f"""
    SELECT e.*, other.statement FROM governance.edge_ends e, LATERAL (
        SELECT statement FROM {VISIBLE_KNOWLEDGE} k WHERE id = e.other_id LIMIT 1) other
    WHERE e.knowledge_id = :id ORDER BY other_id DESC, relation, from_id LIMIT {MAX_EDGES}
""",
)


async def explain(uow: UnitOfWork, statement: PublishedKnowledge, viewer: Viewer) -> pb.Explanation:
    sources = await load_sources(uow, [statement], viewer, MAX_SOURCES)
    links = await uow.one(SELECT_LINKS, id=statement.id)
    (knowledge,) = await viewer.messages(uow, [statement])
    return pb.Explanation(
        knowledge=knowledge,
        sources=sources[statement.id],
        source_count=await count_sources(uow, statement, viewer),
        decisions=await _decisions(uow, statement, viewer),
        history=map(_event, await uow.rows(SELECT_HISTORY, id=statement.id)),
        replaces=map(str, links.replaces),
        replaced_by=format_id(statement.replaced_by),
        consents=[enum_number(knowledge_pb2.Target, target) for target in statement.consents],
        edges=map(_edge, await uow.rows(SELECT_EDGES, **viewer.parameters, id=statement.id)),
        input_ids=map(str, links.inputs),
        outdated_by=format_id(statement.outdated_by),
    )


def _edge(row: _EdgeRow) -> pb.Edge:
    return pb.Edge(
        from_id=str(row.from_id),
        to_id=str(row.to_id),
        relation=enum_number(pb.Relation, row.relation),
        other_statement=row.statement,
        producer=row.producer(),
        created_at=row.created_at.isoformat(),
        dismissed_at=format_time(row.dismissed_at),
    )


async def _decisions(
    uow: UnitOfWork, statement: PublishedKnowledge, viewer: Viewer
) -> list[pb.Decision]:
    rows = await uow.rows(SELECT_DECISIONS, id=statement.id)
    found = await uow.rows(SELECT_RULES, ids=[row.rule_id for row in rows if row.rule_id])
    rules = {rule.id: rule_message(rule) for rule in found}
    if statement.scope_id not in viewer.access.paths:  # shared from a scope that they cannot read
        for rule in rules.values():
            rule.ClearField("scope_path")
    own_actor = f"person:{viewer.access.reader_id}" if viewer.in_person else None
    is_curator = statement.scope_id in viewer.curated_scopes
    return [
        pb.Decision(
            id=str(row.id),
            gate=row.gate,
            verdict=row.verdict,
            reason=row.reason,
            target=enum_number(knowledge_pb2.Target, row.target),
            rule=rules.get(row.rule_id) if row.rule_id else None,
            actor=row.actor,
            actor_key=row.actor_key,
            note=row.note if is_curator or row.actor == own_actor else None,
            created_at=row.at.isoformat(),
        )
        for row in rows
    ]


def _event(row: _EventRow) -> pb.LifecycleEvent:
    return pb.LifecycleEvent(
        from_state=enum_number(knowledge_pb2.State, row.from_state),
        to_state=enum_number(knowledge_pb2.State, row.to_state),
        cause=row.cause,
        decision_id=format_id(row.decision_id),
        created_at=row.at.isoformat(),
    )
