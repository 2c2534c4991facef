"""The statements whose words are masked, and the masks that are written for them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import text

from memhouse_governance.masking.echo import Wording
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.unit_of_work import UnitOfWork

MASKED = text("""
    SELECT id, mask_reason, statement,
           ARRAY(SELECT name FROM ingest.published_peers
                 WHERE id = ANY (k.said_by || k.subject_id) AND name IS NOT NULL) AS names,
           ARRAY(SELECT (observation_id, document_id IS NOT NULL, span_start, span_end)
                 FROM governance.provenance WHERE knowledge_id = k.id AND span_start IS NOT NULL
                    AND basis NOT IN ('confirmed', 'derived')) AS supports
    FROM governance.knowledge k WHERE id = ANY (:ids) AND mask_reason IS NOT NULL
""")
ADD = BulkInsert(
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


class Support(NamedTuple):
    observation_id: UUID
    is_document: bool
    start: int
    end: int


class Mask(NamedTuple):
    observation_id: UUID
    span_start: int
    span_end: int
    in_heading: bool  # of the chunk that starts there
    knowledge_id: UUID
    reason: str


@dataclass(frozen=True, slots=True)
class MaskedStatement:
    id: UUID
    reason: str
    wording: Wording
    supports: tuple[Support, ...]

    def mask(self, observation_id: UUID, start: int, end: int, *, in_heading: bool = False) -> Mask:
        return Mask(observation_id, start, end, in_heading, self.id, self.reason)


async def masked_among(uow: UnitOfWork, ids: Collection[UUID]) -> dict[UUID, MaskedStatement]:
    return {
        row.id: MaskedStatement(
            row.id,
            row.mask_reason,
            Wording.of(row.statement, row.names, row.mask_reason),
            tuple(Support(*each) for each in row.supports),
        )
        for row in await uow.rows(MASKED, ids=list(ids))
    }


async def add_masks(uow: UnitOfWork, masks: Collection[Mask]) -> None:
    await uow.insert(ADD, [mask._asdict() for mask in sorted(set(masks))])
