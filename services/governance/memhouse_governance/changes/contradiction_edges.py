"""Records a contradiction between two statements, so that reads mark its earlier side."""

from dataclasses import replace
from uuid import UUID

from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.producer import PRODUCER_COLUMNS, producer_values
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_store.bulk_insert import BulkInsert

EDGE_COLUMNS = {"from_id": "uuid", "to_id": "uuid", "relation": "text", **PRODUCER_COLUMNS}
_REOPEN = "ON CONFLICT (from_id, to_id, relation, account_id) DO UPDATE SET dismissed_at = NULL"
UPSERT_EDGE = BulkInsert("governance.edges", _REOPEN, **EDGE_COLUMNS)
# Here the update changes nothing, but returns an edge that is there and has not been dismissed.
UPSERT_UNLESS_DISMISSED = BulkInsert(
    "governance.edges AS e", f"{_REOPEN} WHERE e.dismissed_at IS NULL", **EDGE_COLUMNS
).returning(UUID, "from_id")


def _edge(one: Knowledge, other: Knowledge, producer: Producer) -> dict[str, object]:
    from_id, to_id = sorted([one.id, other.id])
    return {
        "from_id": from_id,
        "to_id": to_id,
        "relation": "contradicts",
        **producer_values(producer),
    }


async def add_edge_unless_dismissed(
    journal: Journal, earlier: Knowledge, later: Knowledge, producer: Producer
) -> bool:
    """For what a model or a rule found. Return False if somebody has decided that both hold."""
    edge = _edge(earlier, later, producer)
    return bool(await journal.uow.insert_returning(UPSERT_UNLESS_DISMISSED, [edge]))


async def add_contradiction(
    journal: Journal, earlier: Knowledge, later: Knowledge, found_by: str
) -> tuple[Knowledge, Knowledge]:
    """For what a person pointed out. Return both statements in their new form.

    `found_by` is shown in place of a model's name.
    """
    producer = Producer(
        provider="memhouse",
        model=found_by,
        model_version="1",
        prompt_version="none",
        pipeline_version="none",
    )
    await journal.uow.insert(UPSERT_EDGE, [_edge(earlier, later, producer)])
    return (
        journal.stage(replace(earlier, has_rivals=True)),
        journal.stage(replace(later, has_rivals=True)),
    )
