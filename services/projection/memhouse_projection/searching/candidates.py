"""Reads the ranked items as the candidates of an answer."""

from collections.abc import Sequence

from sqlalchemy import text

from memhouse.governance.v1 import knowledge_pb2
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.items import ItemType
from memhouse_projection.searching.gathering import Gathered, id_parameters
from memhouse_projection.searching.view import View, admitted
from memhouse_rpc.values import format_time, number
from memhouse_store.unit_of_work import UnitOfWork

_NO_PLACE = "NULL AS document_key, NULL::integer AS page, NULL AS heading"
_SHOWN = {
    ItemType.KNOWLEDGE: f"""
        scope_id, utc_offset, statement AS text, subject_key AS peer_key, state, source_message_ids,
        document_ids, {_NO_PLACE}""",
    ItemType.MESSAGE: f"""
        scope_id, utc_offset, content,
        (SELECT key FROM ingest.published_peers WHERE id = speaker_id),
        NULL, ARRAY[id], '{{}}'::uuid[], {_NO_PLACE}""",
    ItemType.CHUNK: """
        scope_id, utc_offset, text, NULL, NULL, '{}'::uuid[], ARRAY[document_id],
        (SELECT key FROM ingest.published_documents WHERE id = document_id), page, heading""",
}
SHOW = text(f"""
    SELECT item_id, item.*
    FROM unnest(:ids ::uuid[], :id_types ::smallint[]) AS entry (item_id, type),
         {admitted("entry", _SHOWN)} item
""")


async def candidates_of(
    uow: UnitOfWork, view: View, best: Sequence[tuple[Gathered, float]]
) -> list[pb.Candidate]:
    rows = await uow.rows(SHOW, **view.parameters, **id_parameters([item for item, _ in best]))
    shown = {row.item_id: row for row in rows}
    return [
        pb.Candidate(
            type=number(pb.CandidateType, ItemType(item.type).name.lower()),
            id=str(item.id),
            text=row.text,
            score=score,
            source_message_ids=map(str, row.source_message_ids),
            source_document_ids=map(str, row.document_ids),
            document_key=row.document_key,
            page=row.page,
            heading=row.heading,
            scope_path=view.reading.path_of(row.scope_id),
            peer_key=row.peer_key,
            said_at=format_time(item.said_at, row.utc_offset) or "",
            state=number(knowledge_pb2.State, row.state) if row.state else None,
        )
        for item, score in best
        if (row := shown.get(item.id))
    ]
