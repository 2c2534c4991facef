"""Reads what is needed to extract document versions, for several runs in one transaction."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse_extraction.document_subjects import PeerDirectory
from memhouse_jobs.lease_batches import fence_each
from memhouse_jobs.leases import Lease
from memhouse_models.availability import ModelAvailability, read_availability
from memhouse_models.endpoints import ModelRole
from memhouse_store.database import Store
from memhouse_store.sql import Query


class PendingVersion(NamedTuple):
    """A version that is being processed, and the numbers of its sections still to extract."""

    id: UUID
    occurred_at: datetime
    utc_offset: int
    is_dated: bool  # False if `occurred_at` is only the time of an upload
    owner_id: UUID | None
    needs_parsing: bool
    sections: list[int]
    is_small: bool  # it has at most one section
    start: int | None  # this and the text are that section's
    text: str | None


class Section(NamedTuple):
    """The text of consecutive chunks that are extracted together, and its offset in the version."""

    start: int
    text: str


class VersionRead(NamedTuple):
    """A version, the people whom its `text` may name, and the Account's extractor."""

    version: PendingVersion
    directory: PeerDirectory
    availability: ModelAvailability


def _section_sql(version: str, section: str) -> str:
    return f"""
    SELECT min(start) AS start, string_agg(text, E'\\n\\n' ORDER BY position) AS text
    FROM document.published_chunks WHERE version_id = {version} AND section = {section}
    HAVING (SELECT state FROM ingest.published_versions WHERE id = {version}) = 'pending'
    """


SELECT_SECTION = Query(Section, _section_sql(":id", ":section"))
# A restored version, and a file in an archive, have the date of an earlier upload.
SELECT_VERSIONS = Query(
    PendingVersion,
    f"""
    SELECT id, occurred_at, utc_offset,
           (SELECT true FROM ingest.published_versions upload
            WHERE upload.occurred_at = v.occurred_at AND (upload.scope_id = v.scope_id) IS TRUE
              AND upload.created_at BETWEEN v.occurred_at - interval '1 minute'
                                        AND v.occurred_at + interval '1 minute'
            LIMIT 1) IS NULL AS is_dated,
           (SELECT owner_id FROM ingest.published_documents d WHERE d.id = document_id),
           state = 'pending' AND parse.sections IS NULL AS needs_parsing,
           ARRAY(SELECT generate_series(0, parse.sections - 1)
                 EXCEPT SELECT section FROM governance.published_sections WHERE version_id = v.id
                 ORDER BY 1) AS sections,
           coalesce(parse.sections, 0) <= 1 AS is_small, start, text
    FROM ingest.published_versions v
    LEFT JOIN LATERAL (
        SELECT sections FROM document.published_parses WHERE version_id = v.id LIMIT 1
    ) parse ON true
    LEFT JOIN LATERAL ({_section_sql("v.id", "0 AND parse.sections = 1")}) section ON true
    WHERE id = ANY (:ids)
    """,
)


async def read_versions(
    store: Store, account_id: UUID, leases: Sequence[Lease]
) -> list[VersionRead]:
    async with store.unit_of_work(account_id, generic_plans=True) as uow:
        await fence_each(uow, leases)  # an erasure may have deleted a version
        rows = await uow.rows(SELECT_VERSIONS, ids=[lease.run_id for lease in leases])
        directories = {}
        for owner_id in {row.owner_id for row in rows}:
            text = "\n".join(row.text or "" for row in rows if row.owner_id == owner_id)
            directories[owner_id] = await PeerDirectory.read(uow, owner_id, text)
        availability = await read_availability(uow, ModelRole.INGEST_EXTRACTOR)
    reads = {row.id: VersionRead(row, directories[row.owner_id], availability) for row in rows}
    return [reads[lease.run_id] for lease in leases]
