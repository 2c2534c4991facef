"""Loads the statements whose source words must be masked, and stores masks for them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.masking.echo import EchoPattern
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class SupportingSpan(NamedTuple):
    """The words of a message or a document version from which a statement was extracted."""

    observation_id: UUID
    is_document: bool
    start: int
    end: int


class Mask(NamedTuple):
    """A span of a message or a document version that reads blank out."""

    observation_id: UUID
    span_start: int
    span_end: int
    in_heading: bool  # if so, it masks the heading of the chunk that starts at `span_start`
    knowledge_id: UUID
    reason: str


@dataclass(frozen=True, slots=True)
class MaskedStatement:
    """A withheld statement, with what is needed to find the text that repeats it."""

    id: UUID
    reason: str
    pattern: EchoPattern
    spans: tuple[SupportingSpan, ...]

    def mask(self, observation_id: UUID, start: int, end: int, *, in_heading: bool = False) -> Mask:
        return Mask(observation_id, start, end, in_heading, self.id, self.reason)


class _MaskedRow(NamedTuple):
    id: UUID
    mask_reason: str
    statement: str
    names: list[str]  # of its speakers and its subject
    spans: list[tuple[UUID, bool, int, int]]


SELECT_MASKED_STATEMENTS = Query(
    _MaskedRow,
    """
    SELECT id, mask_reason, statement,
           ARRAY(SELECT name FROM ingest.published_peers
                 WHERE id = ANY (k.said_by || k.subject_id) AND name IS NOT NULL) AS names,
           ARRAY(SELECT (observation_id, document_id IS NOT NULL, span_start, span_end)
                 FROM governance.provenance WHERE knowledge_id = k.id AND span_start IS NOT NULL
                    AND basis NOT IN ('confirmed', 'derived')) AS spans
    FROM governance.knowledge k WHERE id = ANY (:ids) AND mask_reason IS NOT NULL
    """,
)
UPSERT_MASKS = BulkInsert(
    "governance.masks AS m",
    "ON CONFLICT (observation_id, span_start, span_end, in_heading, knowledge_id, account_id) "
    "DO UPDATE SET lifted = false, indexed = false, reason = excluded.reason WHERE m.lifted",
    observation_id="uuid",
    span_start="integer",
    span_end="integer",
    in_heading="boolean",
    knowledge_id="uuid",
    reason="text",
)


async def load_masked(uow: UnitOfWork, ids: Collection[UUID]) -> dict[UUID, MaskedStatement]:
    """Those of these statements that have a reason to be masked."""
    return {
        row.id: MaskedStatement(
            row.id,
            row.mask_reason,
            EchoPattern.of(row.statement, row.names, row.mask_reason),
            tuple(SupportingSpan(*span) for span in row.spans),
        )
        for row in await uow.rows(SELECT_MASKED_STATEMENTS, ids=list(ids))
    }


async def add_masks(uow: UnitOfWork, masks: Collection[Mask]) -> None:
    await uow.insert(UPSERT_MASKS, [mask._asdict() for mask in sorted(set(masks))])
