"""Reports how far a message's extraction has come, and the knowledge that it gave."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from pydantic import TypeAdapter
from pydantic_core import to_json

from memhouse.api.v1.options_pb2 import PERMISSION_READ
from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse.wire.metadata import Metadata, metadata_to_proto
from memhouse_ingest.accept_messages import HandedOff
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge_message import Inherited, KnowledgeRow, knowledge_message
from memhouse_rpc.read_access import ReadAccess, ScopeSelection
from memhouse_rpc.wire_values import enum_number, not_found, parse_id
from memhouse_store.database import Store
from memhouse_store.sql import Query
from memhouse_workers.long_poll import long_poll
from memhouse_workers.service import Dependencies


class StatusRow(NamedTuple):
    """The state of a message's extraction."""

    path: str  # of the message's scope
    last_error_class: str | None
    tags: list[str] | None
    metadata: Metadata | None
    status: str
    attempt_count: int
    refused: dict[str, int]  # how many candidates validation refused, by reason
    is_readers: bool  # the message is in the reader's own conversation
    forgotten: list[UUID]
    # The reader's access. It is read only for a pinned caller, or for a completed message.
    reader_id: UUID | None
    scope_ids: list[UUID] | None
    paths: list[str] | None
    knowledge: list[dict[str, Any]] | None  # each is a `KnowledgeRow`, with what it inherits


SELECT_STATUS = Query(
    StatusRow,
    """SELECT * FROM routines.message_status(
        :service, :account, :id, :reader_key, :pinned, :selection)""",
)
_KNOWLEDGE_ROW = TypeAdapter(KnowledgeRow)


async def get_status(
    deps: Dependencies,
    request: pb.GetIngestStatusRequest,
    caller: Caller,
    handed_off: Mapping[tuple[str, UUID], HandedOff],
) -> pb.GetIngestStatusResponse:
    """Return the status, waiting up to `request.wait` while it is pending.

    `handed_off` is looked up by actor, so nobody else can tell from a wait that a message exists.
    """
    message_id = parse_id(request.message_id, "message")
    attempt, scope_path = handed_off.get((caller.actor, message_id), (None, None))
    reader = StatusReader(deps.store, message_id, request.peer_key, caller, scope_path)
    return await long_poll(
        deps.broker,
        message_id,
        request.wait,
        reader.read,
        lambda response: response.status != pb.STATUS_PENDING,
        attempt,
    )


@dataclass
class StatusReader:
    """Reads one message's status, in one round trip once its scope is known."""

    store: Store
    message_id: UUID
    peer_key: str
    caller: Caller
    scope_path: str | None

    async def read(self) -> pb.GetIngestStatusResponse:
        """A relay that names no reader may follow any message, and is given only shared facts."""
        row = await self._row()
        if row.paths is None and (self.caller.pinned or row.status == "completed"):
            row = await self._row()
        paths = dict(zip(row.scope_ids or (), row.paths or (), strict=True))
        if self.caller.pinned and row.path not in paths.values():  # it is private to others
            raise not_found("message")
        access = ReadAccess(row.reader_id, paths)
        return pb.GetIngestStatusResponse(
            message_id=str(self.message_id),
            status=enum_number(pb.Status, row.status),
            attempt_count=row.attempt_count,
            last_error_class=row.last_error_class,
            refused=row.refused,
            knowledge=[
                knowledge_message(
                    _KNOWLEDGE_ROW.validate_python(each),
                    Inherited(each["tags"], each["metadata"]),
                    access,
                )
                for each in row.knowledge or ()
            ],
            forgotten=map(str, row.forgotten),
            tags=row.tags if row.is_readers else None,
            metadata=metadata_to_proto(row.metadata if row.is_readers else None),
        )

    async def _row(self) -> StatusRow:
        caller, path = self.caller, self.scope_path
        selection = ScopeSelection.at(caller, path, self.peer_key) if path else None
        for row in await self.store.call(
            caller.account_id,
            SELECT_STATUS,
            id=self.message_id,
            reader_key=caller.acting_key(self.peer_key),
            pinned=caller.pinned,
            selection=selection and to_json(selection._asdict()).decode(),
        ):
            is_for_reader = bool(self.peer_key) or caller.pinned
            if caller.may(PERMISSION_READ, row.path) and (row.is_readers or not is_for_reader):
                self.scope_path = row.path
                return row
        raise not_found("message")
