"""Reads the ranked items as the candidates of an answer."""

from collections.abc import Sequence
from itertools import pairwise
from uuid import UUID

from sqlalchemy import text

from memhouse.governance.v1 import knowledge_pb2
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.contradictions import add_contradictions
from memhouse_projection.items import ItemType
from memhouse_projection.search.load_candidates import Gathered, id_parameters
from memhouse_projection.search.ranking import Ranking
from memhouse_projection.search.search_view import Nominee, View, admitted
from memhouse_rpc.knowledge_message import subject_key_for
from memhouse_rpc.wire_values import enum_number, format_time
from memhouse_store.legacy import Row, Rows
from memhouse_store.unit_of_work import UnitOfWork

_NO_PLACE = "NULL AS document_key, NULL::integer AS page, NULL AS heading"
_GAVE_RIVALS = """gave_statements AND EXISTS (
    SELECT FROM governance.published_support p, LATERAL (
        SELECT FROM governance.contradictions WHERE knowledge_id = p.knowledge_id LIMIT 1) rival
    WHERE observation_id = id OFFSET 0)"""
_SHOWN = {
    ItemType.KNOWLEDGE: f"""
        scope_id, said_at, last_said_at, has_rivals, utc_offset, statement AS text,
        subject_key, key_shown_to, state, source_message_ids, document_ids, {_NO_PLACE}""",
    ItemType.MESSAGE: f"""
        scope_id, occurred_at, NULL, {_GAVE_RIVALS}, utc_offset, content,
        (SELECT key FROM ingest.published_peers WHERE id = speaker_id),
        NULL, NULL, ARRAY[id], '{{}}'::uuid[], {_NO_PLACE}""",
    ItemType.CHUNK: """
        scope_id, occurred_at, NULL, false, utc_offset, text, NULL, NULL, NULL, '{}'::uuid[],
        ARRAY[document_id],
        (SELECT key FROM ingest.published_documents WHERE id = document_id), page, heading""",
}
SHOW = text(f"""
    SELECT item_id, type, item.*
    FROM unnest(:ids ::uuid[], :id_types ::smallint[]) AS entry (item_id, type),
         {admitted("entry", _SHOWN)} item
""")


async def candidates_of(
    uow: UnitOfWork, view: View, best: Ranking, limit: int
) -> list[pb.Candidate]:
    async def shown(items: Sequence[Nominee | Gathered]) -> Rows:
        return await uow.rows(SHOW, **view.parameters, **id_parameters(items))

    async def statements(ids: list[UUID]) -> list[pb.Candidate]:
        wanted = ids if ItemType.KNOWLEDGE in view.types else []
        rows = await shown([Nominee(each, ItemType.KNOWLEDGE) for each in wanted])
        return [_candidate(row, view, 0) for row in rows]

    rows = {row.item_id: row for row in await shown([item for item, _ in best])}
    found = [_candidate(rows[item.id], view, score) for item, score in best if item.id in rows]
    disputed = [row.item_id for row in rows.values() if row.has_rivals]
    found = await add_contradictions(uow, view.parameters, found, disputed, statements)
    for after, before in pairwise(reversed(found)):  # a rival takes the score of what it passes
        before.score = max(before.score, after.score)
    return found[:limit]


def _candidate(row: Row, view: View, score: float) -> pb.Candidate:
    return pb.Candidate(
        type=enum_number(pb.CandidateType, ItemType(row.type).name.lower()),
        id=str(row.item_id),
        text=row.text,
        score=score,
        source_message_ids=map(str, row.source_message_ids),
        source_document_ids=map(str, row.document_ids),
        document_key=row.document_key,
        page=row.page,
        heading=row.heading,
        scope_path=view.reading.path_of(row.scope_id),
        peer_key=subject_key_for(row, view.reading.reader_id),
        said_at=format_time(row.said_at, row.utc_offset) or "",
        last_said_at=format_time(row.last_said_at, row.utc_offset),
        state=enum_number(knowledge_pb2.State, row.state) if row.state else None,
    )
