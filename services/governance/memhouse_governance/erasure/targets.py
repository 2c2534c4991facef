"""What an erasure request names, if the caller may erase it."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_ADMINISTER
from memhouse.errors import InvalidArgument, PermissionDenied
from memhouse.governance.v1 import erasure_pb2 as pb
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import not_found, parse_id
from memhouse_store import scopes
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

TYPE_BY_FIELD = {
    "message_id": "message",
    "session_id": "session",
    "document_id": "document",
    "peer_key": "person",
}


class _Match(NamedTuple):
    id: UUID
    own: bool | None  # the caller has a part in it
    alone: bool | None  # nobody else has
    scope_id: UUID | None  # of a session
    is_agent: bool


SELECT_BY_TYPE = {
    "message": Query(
        _Match,
        """
        SELECT id, speaker_id = :person AS own, true AS alone, scope_id, false AS is_agent
        FROM ingest.published_messages WHERE id = :named
    """,
    ),
    "session": Query(
        _Match,
        """
        SELECT id, scope_id, turns.*, false AS is_agent FROM ingest.published_sessions s, LATERAL (
            SELECT bool_or(speaker_id = :person) AS own, bool_and(speaker_id = :person) AS alone
            FROM ingest.published_messages WHERE session_id = s.id AND role = 'user') turns
        WHERE key = :named AND scope_id = coalesce(:scope_id, scope_id)
          AND CASE WHEN :group THEN is_group ELSE :owner_key IN ('', owner_key) END
    """,
    ),
    "document": Query(
        _Match,
        """
        SELECT document_id AS id, bool_or(uploader_id = :person) AS own,
               bool_and(uploader_id IS NOT DISTINCT FROM :person) AS alone,
               NULL::uuid AS scope_id, false AS is_agent
        FROM ingest.published_versions WHERE document_id = :named GROUP BY document_id
    """,
    ),
    "person": Query(
        _Match,
        """
        SELECT id, id = :person AS own, true AS alone, NULL::uuid AS scope_id,
               kind = 'agent' AS is_agent
        FROM ingest.published_peers WHERE key = :named
    """,
    ),
}


@dataclass(frozen=True, slots=True)
class ErasureTarget:
    """The message, session, document or person to erase."""

    type: str
    id: UUID


async def find_target(uow: UnitOfWork, request: pb.EraseRequest, caller: Caller) -> ErasureTarget:
    given = [field for field in TYPE_BY_FIELD if getattr(request, field)]
    if len(given) != 1:
        raise InvalidArgument(
            f"Send exactly one of {', '.join(TYPE_BY_FIELD)}.", given[-1] if given else None
        )
    field, kind = given[0], TYPE_BY_FIELD[given[0]]
    for narrowing in ("scope_path", "with_peer_key", "group"):
        if getattr(request, narrowing) and kind != "session":
            raise InvalidArgument(f"{narrowing} goes only with session_id.", narrowing)
    named, path = getattr(request, field), request.scope_path and scopes.parse(request.scope_path)
    found = await uow.rows(
        SELECT_BY_TYPE[kind],
        named=parse_id(named, kind) if kind in ("message", "document") else named,
        person=caller.person_id,
        scope_id=scopes.id_of(uow.account_id, path) if path else None,
        owner_key=request.with_peer_key,
        group=request.group,
    )
    is_admin = caller.may_somewhere(PERMISSION_ADMINISTER)
    if not (found := [row for row in found if is_admin or row.own]):
        raise not_found(kind)
    if kind == "session" and len({row.scope_id for row in found}) > 1:
        raise InvalidArgument("Several scopes have this session. Send scope_path.", "scope_path")
    if len(found) > 1:
        raise InvalidArgument(
            "Several conversations have this session_id. Send with_peer_key, or group.",
            "with_peer_key",
        )
    if not (is_admin or found[0].alone):
        raise PermissionDenied(f"Others have a part in this {kind}, so ask an admin.", field)
    if found[0].is_agent:
        raise InvalidArgument("peer_key names an agent. Erase its sessions instead.", field)
    return ErasureTarget(kind, found[0].id)
