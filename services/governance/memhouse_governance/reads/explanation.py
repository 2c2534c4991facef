"""Answers "why do you believe this?" for a statement that the reader may see."""

from sqlalchemy import text

from memhouse.governance.v1 import explanation_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.gates.rule_management import SELECT_RULES, rule_message
from memhouse_governance.knowledge.producer import PRODUCER_COLUMNS
from memhouse_governance.reads.sources import sources_of
from memhouse_governance.reads.visibility import SHOWN_OR_WITHHELD, Sight
from memhouse_rpc.knowledge_message import knowledge_message
from memhouse_rpc.wire_values import enum_number, format_time
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

MOST_SOURCES = 100
MOST_EDGES = 100

DECISIONS = text("""
    SELECT d.*, (SELECT key FROM ingest.published_peers
                 WHERE id = substring(actor FROM '^person:(.*)')::uuid) AS actor_key
    FROM governance.decisions d WHERE knowledge_id = :id ORDER BY revision
""")
HISTORY = text("""
    SELECT * FROM governance.lifecycle_events WHERE knowledge_id = :id AND from_state <> to_state
    ORDER BY revision
""")
REST = text("""
    SELECT ARRAY(SELECT id FROM governance.knowledge WHERE replaced_by = :id ORDER BY id)
               AS replaces,
           (SELECT count(*) FROM governance.provenance WHERE knowledge_id = :id) AS sources,
           ARRAY(SELECT input_id FROM governance.inputs WHERE knowledge_id = :id ORDER BY 1)
               AS inputs
""")
EDGES = text(f"""
    SELECT e.*, other.statement FROM governance.edge_ends e, LATERAL (
        SELECT statement FROM {SHOWN_OR_WITHHELD} k WHERE id = e.other_id LIMIT 1) other
    WHERE e.knowledge_id = :id ORDER BY other_id DESC, relation, from_id LIMIT {MOST_EDGES}
""")


async def explain(uow: UnitOfWork, statement: Row, sight: Sight) -> pb.Explanation:
    sources = await sources_of(uow, [statement], sight, MOST_SOURCES)
    rest = await uow.one(REST, id=statement.id)
    return pb.Explanation(
        knowledge=knowledge_message(statement, sight.reading),
        sources=sources[statement.id],
        source_count=rest.sources,
        decisions=await _decisions(uow, statement, sight),
        history=map(_event, await uow.rows(HISTORY, id=statement.id)),
        replaces=map(str, rest.replaces),
        replaced_by=statement.replaced_by and str(statement.replaced_by),
        consents=[enum_number(knowledge_pb2.Target, target) for target in statement.consents],
        edges=map(_edge, await uow.rows(EDGES, **sight.parameters, id=statement.id)),
        input_ids=map(str, rest.inputs),
        outdated_by=statement.outdated_by and str(statement.outdated_by),
    )


def _edge(row: Row) -> pb.Edge:
    return pb.Edge(
        from_id=str(row.from_id),
        to_id=str(row.to_id),
        relation=enum_number(pb.Relation, row.relation),
        other_statement=row.statement,
        producer=pb.Producer(**{name: getattr(row, name) for name in PRODUCER_COLUMNS}),
        created_at=row.created_at.isoformat(),
        dismissed_at=format_time(row.dismissed_at),
    )


async def _decisions(uow: UnitOfWork, statement: Row, sight: Sight) -> list[pb.Decision]:
    rows = await uow.rows(DECISIONS, id=statement.id)
    found = await uow.rows(SELECT_RULES, ids=[row.rule_id for row in rows if row.rule_id])
    rules = {rule.id: rule_message(rule) for rule in found}
    if statement.scope_id not in sight.reading.paths:  # it is shared from there
        for rule in rules.values():
            rule.ClearField("scope_path")
    own = f"person:{sight.reading.reader_id}" if sight.in_person else None
    return [
        pb.Decision(
            id=str(row.id),
            gate=row.gate,
            verdict=row.verdict,
            reason=row.reason,
            target=enum_number(knowledge_pb2.Target, row.target),
            rule=rules.get(row.rule_id),
            actor=row.actor,
            actor_key=row.actor_key,
            note=row.note if row.actor == own or statement.scope_id in sight.reviewed else None,
            created_at=row.at.isoformat(),
        )
        for row in rows
    ]


def _event(row: Row) -> pb.LifecycleEvent:
    return pb.LifecycleEvent(
        from_state=enum_number(knowledge_pb2.State, row.from_state),
        to_state=enum_number(knowledge_pb2.State, row.to_state),
        cause=row.cause,
        decision_id=row.decision_id and str(row.decision_id),
        created_at=row.at.isoformat(),
    )
