"""Reports how far a message's extraction has come, and the knowledge that it gave."""

import asyncio
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_READ
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse.wire.metadata import Metadata, metadata_to_proto
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge_message import KnowledgeRow, knowledge_messages
from memhouse_rpc.read_access import require_read_access
from memhouse_rpc.scope_access import may_reach
from memhouse_rpc.wire_values import enum_number, not_found, parse_id
from memhouse_store.database import Store
from memhouse_store.sql import Query
from memhouse_workers.long_poll import long_poll
from memhouse_workers.service import Dependencies


class StatusRow(NamedTuple):
    """The state of a message's extraction."""

    path: str  # of the message's scope
    last_error_class: str | None
    status: str
    attempt_count: int
    refused: dict[str, int]  # how many candidates validation refused, by reason
    is_readers: bool  # the message is in the reader's own conversation
    tags: list[str] | None
    metadata: Metadata | None
    forgotten: list[UUID]


# An extracted message has its result in its own row, because its run may have been pruned.
SELECT_STATUS = Query(
    StatusRow,
    """
    SELECT s.path, r.last_error_class, m.tags, m.metadata,
           CASE WHEN m.extracted_at IS NOT NULL THEN 'completed'
                WHEN r.state IN ('repairable', 'terminal') THEN r.state
                ELSE 'pending' END AS status,
           coalesce(m.attempt_count, r.attempt - r.snoozes, 0) AS attempt_count,
           coalesce(m.refused, r.outcome, '{}') AS refused,
           (:reader_key = c.owner_key OR (c.owner_key = '' AND NOT c.is_group AND NOT :pinned)
            OR ingest.takes_part((SELECT id FROM ingest.peers WHERE key = :reader_key), c.id)
            OR m.with_peer_id = (SELECT id FROM ingest.peers WHERE key = :reader_key)
           ) IS TRUE AS is_readers,
           ARRAY(SELECT knowledge_id FROM governance.published_forgettings
                 WHERE observation_id = m.id
                   AND m.speaker_id = (SELECT id FROM ingest.peers WHERE key = :reader_key)
                 ORDER BY 1) AS forgotten
    FROM ingest.messages m
    JOIN ingest.sessions c ON c.id = m.session_id
    JOIN ingest.scopes s ON s.id = m.scope_id
    LEFT JOIN ledger.runs r ON r.id = :id
    WHERE m.id = :id
    """,
)

SELECT_SUPPORTED_KNOWLEDGE = Query(
    KnowledgeRow,
    """
    SELECT * FROM governance.knowledge_for(:reader, :scopes, NULL)
    WHERE id = ANY (ARRAY(SELECT knowledge_id FROM governance.published_support
                          WHERE observation_id = :id))
    ORDER BY id
    """,
)


async def get_status(
    deps: Dependencies,
    request: pb.GetIngestStatusRequest,
    caller: Caller,
    attempts: Mapping[tuple[str, UUID], asyncio.Task[None]],
) -> pb.GetIngestStatusResponse:
    """Return the status, waiting up to `request.wait` while it is pending.

    `attempts` are running in this process. Only their senders learn of them, by having to wait.
    """
    message_id = parse_id(request.message_id, "message")
    read = partial(_read_status, deps.store, message_id, request.peer_key, caller)
    attempt = attempts.get((caller.actor, message_id))
    return await long_poll(
        deps.broker,
        message_id,
        request.wait,
        read,
        lambda a: a.status != pb.STATUS_PENDING,
        attempt,
    )


async def _read_status(
    store: Store, message_id: UUID, peer_key: str, caller: Caller
) -> pb.GetIngestStatusResponse:
    """A relay that names no reader may follow any message, and is given only shared facts."""
    reader = {"reader_key": caller.acting_key(peer_key), "pinned": caller.pinned}
    async with store.unit_of_work(caller.account_id, generic_plans=True) as uow:
        progress = await uow.row(SELECT_STATUS, id=message_id, **reader)
        if (
            progress is None
            or ((peer_key or caller.pinned) and not progress.is_readers)
            or not await may_reach(uow, caller, PERMISSION_READ, progress.path)
        ):
            raise not_found("message")
        knowledge = []
        if progress.status == "completed":
            access = await require_read_access(uow, caller, progress.path, peer_key)
            rows = await uow.rows(
                SELECT_SUPPORTED_KNOWLEDGE,
                id=message_id,
                reader=access.reader_id,
                scopes=access.scope_ids,
            )
            knowledge = await knowledge_messages(uow, rows, access)
    return pb.GetIngestStatusResponse(
        message_id=str(message_id),
        status=enum_number(pb.Status, progress.status),
        attempt_count=progress.attempt_count,
        last_error_class=progress.last_error_class,
        refused=progress.refused,
        knowledge=knowledge,
        forgotten=map(str, progress.forgotten),
        tags=progress.tags if progress.is_readers else None,
        metadata=metadata_to_proto(progress.metadata if progress.is_readers else None),
    )
