"""Fills in the tags and metadata of results that have been chosen, and that the reader may see."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse.wire.metadata import Metadata, metadata_to_proto
from memhouse_projection.items import ItemType
from memhouse_rpc.item_filter import statement_tag_columns
from memhouse_rpc.read_access import ReadAccess
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class _Tags(NamedTuple):
    id: UUID
    tags: list[str]
    metadata: Metadata


def _tagged(table: str, row_id: str) -> str:
    return f"""SELECT coalesce(tags, '[]') AS tags, coalesce(metadata, '{{}}') AS metadata
               FROM {table} WHERE id = {row_id} AND coalesce(tags, metadata) IS NOT NULL"""


def _any_tagged(table: str) -> str:
    return f"""EXISTS (SELECT FROM {table} WHERE scope_id = ANY (:scopes)
                       AND (tags IS NOT NULL OR metadata IS NOT NULL))"""


_MESSAGES, _VERSIONS = "ingest.published_messages", "ingest.published_versions"
# Whether anything in `:scopes` has tags or metadata.
HAS_TAGS_SQL = f"({_any_tagged(_MESSAGES)} OR {_any_tagged(_VERSIONS)})"
# Working out what a statement inherits is slow, so it is skipped if no source has anything.
SELECT_TAGS = Query(
    _Tags,
    f"""
    SELECT item.id, found.* FROM unnest(:ids ::uuid[], :id_types ::smallint[]) AS item (id, type),
    LATERAL (
        ({_tagged(_MESSAGES, "item.id")} AND item.type = {ItemType.MESSAGE})
        UNION ALL
        ({_tagged(_VERSIONS, "(SELECT version_id FROM document.masked_chunks WHERE id = item.id)")}
         AND item.type = {ItemType.CHUNK})
        UNION ALL
        SELECT {statement_tag_columns("item")} WHERE item.type = {ItemType.KNOWLEDGE} AND (
            SELECT true FROM governance.published_support WHERE knowledge_id = item.id AND (
                document_id IS NULL AND EXISTS ({_tagged(_MESSAGES, "observation_id")} OFFSET 0)
                OR document_id NOTNULL AND EXISTS ({_tagged(_VERSIONS, "observation_id")} OFFSET 0))
            LIMIT 1)
        LIMIT 1) found
    WHERE {HAS_TAGS_SQL}
    """,
)


async def add_tags(
    uow: UnitOfWork, access: ReadAccess, results: Sequence[pb.Candidate | pb.CardEntry]
) -> None:
    if not results:
        return
    rows = await uow.rows(
        SELECT_TAGS,
        reader=access.reader_id,
        scopes=access.scope_ids,
        ids=[each.id for each in results],
        id_types=[each.type for each in results],
    )
    by_id = {str(row.id): row for row in rows}
    for result in results:
        if row := by_id.get(result.id):
            result.tags.extend(row.tags)
            for key, value in metadata_to_proto(row.metadata).items():
                result.metadata[key].CopyFrom(value)
