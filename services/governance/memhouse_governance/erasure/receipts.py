"""An erasure's status and receipt: ids and counts."""

from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_ADMINISTER
from memhouse.governance.v1 import erasure_pb2 as pb
from memhouse_rpc.caller import Caller
from memhouse_rpc.values import Page, format_time, not_found, number
from memhouse_store.statements import Row
from memhouse_store.unit_of_work import UnitOfWork

EXCERPT = 300  # characters

_THEIRS = """
    SELECT e.*, r.last_error_class,
           CASE WHEN completed_at IS NOT NULL THEN 'completed'
                WHEN r.state IN ('repairable', 'terminal') THEN 'repairable'
                ELSE 'pending' END AS status
    FROM governance.erasures e LEFT JOIN ledger.runs r USING (id)
    WHERE (:is_admin OR actor = :actor OR id = :receipt_of)
"""
ONE = text(f"{_THEIRS} AND id = :id")
PAGE = text(f"{_THEIRS} AND id > :after ORDER BY id LIMIT :fetch")
ITEMS = text("""
    SELECT id, type, erased, start FROM governance.receipt_items
    WHERE erasure_id = :id AND (erased OR :is_admin) AND id > :after ORDER BY id LIMIT :fetch
""")
WHEREABOUTS = text(f"""
    SELECT 'message' AS type, m.id, s.path AS scope_path, c.key AS session_id,
           (SELECT key FROM ingest.published_peers p WHERE p.id = speaker_id) AS speaker_key,
           NULL AS document_key,
           substr(content, greatest(start - {EXCERPT // 2}, 0) + 1, {EXCERPT}) AS words
    FROM ingest.masked_messages m JOIN ingest.published_sessions c ON c.id = m.session_id
    JOIN ingest.published_scopes s ON s.id = m.scope_id
    JOIN unnest(:ids ::uuid[], :starts ::integer[]) AS w (id, start) ON w.id = m.id
    WHERE m.id = ANY (:ids)
    UNION ALL
    SELECT 'document', id, scope_path, NULL, NULL, key, NULL FROM ingest.published_documents
    WHERE id = ANY (:ids)
    UNION ALL
    SELECT 'knowledge', id, (SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id),
           NULL, NULL, NULL, statement
    FROM governance.knowledge WHERE id = ANY (:ids)
    ORDER BY id
""")


def _asker(caller: Caller) -> dict[str, object]:
    is_admin = caller.may_somewhere(PERMISSION_ADMINISTER)
    return {"is_admin": is_admin, "actor": caller.actor, "receipt_of": caller.erasure_id}


async def mention_messages(
    uow: UnitOfWork, mentions: Sequence[Row], with_words_of: Collection[str]
) -> list[pb.Mention]:
    def message(row: Row) -> pb.Mention:
        spelt: dict[str, Any] = {"type": number(pb.ItemType, row.type), "id": str(row.id)}
        spelt["words"] = row.words if row.type in with_words_of else None
        return pb.Mention(**row._asdict() | spelt)

    ids, starts = [each.id for each in mentions], [each.start for each in mentions]
    return list(map(message, await uow.rows(WHEREABOUTS, ids=ids, starts=starts)))


def _item(kind: str, item_id: UUID) -> pb.ErasedItem:
    return pb.ErasedItem(type=number(pb.ItemType, kind), id=str(item_id))


def _progress(erasure: Row) -> dict[str, Any]:
    return {
        "status": number(pb.ErasureStatus, erasure.status),
        "requested_at": erasure.requested_at.isoformat(),
        "completed_at": format_time(erasure.completed_at),
    }


async def get_erasure(
    uow: UnitOfWork, erasure_id: UUID, page: Page, caller: Caller, *, words: bool
) -> pb.GetErasureResponse:
    asker = _asker(caller)
    if (erasure := await uow.row(ONE, **asker, id=erasure_id)) is None:
        raise not_found("erasure")
    rows = await uow.rows(ITEMS, **asker, id=erasure_id, after=page.after, fetch=page.fetch)
    items = rows[: page.size]
    mentions = [item for item in items if not item.erased]
    receipt = pb.Receipt(
        counts=erasure.counts,
        erased=[_item(item.type, item.id) for item in items if item.erased],
        mentions=await mention_messages(uow, mentions, ("message", "knowledge") if words else ()),
    )
    return pb.GetErasureResponse(
        erasure_id=str(erasure.id),
        **_progress(erasure),
        receipt=receipt,
        next_page_token=page.next_token(rows),
        last_error_class=erasure.last_error_class,
    )


async def list_erasures(uow: UnitOfWork, page: Page, caller: Caller) -> pb.ListErasuresResponse:
    rows = await uow.rows(PAGE, **_asker(caller), after=page.after, fetch=page.fetch)
    erasures = [
        pb.Erasure(
            id=str(row.id),
            **_progress(row),
            of=_item(row.of_type, row.of_id),
            actor=row.actor,
            counts=row.counts,
        )
        for row in rows[: page.size]
    ]
    return pb.ListErasuresResponse(erasures=erasures, next_page_token=page.next_token(rows))
