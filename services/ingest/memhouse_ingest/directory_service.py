"""The RPCs for an Account's Peers and scopes."""

from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_INSPECT
from memhouse.errors import Conflict, InvalidArgument
from memhouse.ingest.v1 import directory_pb2 as pb
from memhouse_ingest import peers
from memhouse_ingest.list_scopes import list_scopes
from memhouse_ingest.update_peer import peer_message, update_peer
from memhouse_jobs import queue, runs
from memhouse_rpc.caller import Caller
from memhouse_rpc.read_access import read_access_at
from memhouse_rpc.wire_values import Page, enum_word, parse_id
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry, ChangeFeed
from memhouse_store.database import Store
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

MAX_MEMBERS = 10_000


class ScopeIdRow(NamedTuple):
    """A scope's id, as a row that `Page` can make a token from."""

    id: UUID


class AccountLevelKnowledge(NamedTuple):
    """A statement that is placed at the Account level, and the scope that it came from."""

    id: UUID
    scope_id: UUID


_PEER_MATCHES = ":kind IN ('', kind) AND (cardinality(:keys ::text[]) = 0 OR key = ANY (:keys))"
SELECT_PEER_PAGE = Query(
    peers.Peer,
    f"SELECT * FROM ingest.peers WHERE {_PEER_MATCHES} AND id > :after ORDER BY id LIMIT :fetch",
)
SELECT_PEER_BY_ID = Query(
    peers.Peer, f"SELECT * FROM ingest.peers WHERE {_PEER_MATCHES} AND id = :id"
)
SELECT_CLOSEST_PEERS = Query(
    peers.Peer,
    f"""
    SELECT * FROM ingest.peers
    WHERE {_PEER_MATCHES}
      AND (strpos(lower(key), lower(:text)) > 0 OR strpos(lower(name), lower(:text)) > 0)
    ORDER BY key <> :text, NOT starts_with(lower(coalesce(name, key)), lower(:text)),
             length(coalesce(name, key)), key
    LIMIT :size
    """,
)
# A reader is not shown the path of a scope that holds only other people's conversations.
SELECT_SCOPES_IN_USE = Query(
    ScopeIdRow,
    """
    SELECT s.id FROM unnest(:ids ::uuid[]) WITH ORDINALITY AS s (id, place)
    LEFT JOIN ingest.scopes own USING (id)
    WHERE s.id = ANY (:always) OR member_keys IS NOT NULL OR shared IS NOT NULL
       OR (SELECT true FROM ingest.participants WHERE peer_id = :reader AND scope_id = s.id LIMIT 1)
       OR (SELECT true FROM ingest.documents_for(:reader, ARRAY[s.id]) LIMIT 1)
       OR (SELECT true FROM governance.knowledge_for(:reader, ARRAY[s.id], NULL) LIMIT 1)
    ORDER BY s.place LIMIT :fetch
    """,
)
SET_SCOPE_MEMBERS = Statement("""
    INSERT INTO ingest.scopes (id, path, member_keys) VALUES (:id, :path, :member_keys)
    ON CONFLICT (account_id, id) DO UPDATE SET member_keys = excluded.member_keys
""")
LOCK_SCOPE_MEMBERS = Query(
    list[str],
    "SELECT member_keys FROM ingest.scopes WHERE id = :id AND member_keys IS NOT NULL FOR UPDATE",
)
IS_SCOPE_PRIVATE = Statement(
    "SELECT true FROM ingest.scopes WHERE id = :id AND member_keys IS NOT NULL"
)
SELECT_ACCOUNT_LEVEL_KNOWLEDGE = Query(
    AccountLevelKnowledge,
    """
    SELECT k.id, k.scope_id FROM governance.published_knowledge k
    JOIN ingest.scopes s ON s.id = k.scope_id
    WHERE shared_in = :root AND scope_id <> :root
      AND (folded_path = :path OR starts_with(folded_path, :prefix))
    """,
)


async def _reindex_account_level_knowledge(uow: UnitOfWork, caller: Caller, path: str) -> None:
    """Have the root scope index again the account-level statements from `path` and below.

    The root indexes them only while their scope is not private, so call this when that changes.
    """
    root, path = scopes.id_of(caller.account_id, scopes.ROOT), scopes.fold(path)
    shared = await uow.rows(
        SELECT_ACCOUNT_LEVEL_KNOWLEDGE, root=root, path=path, prefix=scopes.descendant_prefix(path)
    )
    for each in shared:
        detail = {"from_scope_id": each.scope_id}
        uow.audit(
            AuditEntry(
                caller.actor, "knowledge.shared", each.id, root, detail, ChangeFeed.KNOWLEDGE
            )
        )
    if shared:
        queue.enqueue_at_commit(uow, runs.refresh(root, runs.MaintenancePlan.CURRENT, uow.clock()))


def _closest_first(paths: dict[UUID, str], text: str) -> list[UUID]:
    """The scopes whose path contains `text`: that very path and those below it, then the rest."""
    ranked = sorted(
        (not f"{path}/".startswith(f"{text}/"), len(path), path, scope_id)
        for scope_id, path in paths.items()
        if text.lower() in path.lower()
    )
    return [scope_id for *_, scope_id in ranked]


async def _change_members(
    uow: UnitOfWork, scope_id: UUID, request: pb.SetScopeAccessRequest
) -> list[str]:
    """Return the scope's members after the request's additions and removals."""
    members = await uow.row(LOCK_SCOPE_MEMBERS, id=scope_id)
    if members is None:
        raise Conflict("This scope is not private, so it has no members.", "scope_path")
    keys = sorted({*members, *request.add_member_keys} - {*request.remove_member_keys})
    if len(keys) > MAX_MEMBERS:
        raise InvalidArgument(f"A scope has at most {MAX_MEMBERS:,} members.", "add_member_keys")
    return keys


@dataclass(frozen=True)
class DirectoryService:
    """Implements the RPCs that list and update Peers and scopes."""

    store: Store

    async def ListPeers(self, request: pb.ListPeersRequest, caller: Caller) -> pb.ListPeersResponse:
        page = Page(request.page_size, request.page_token)
        wanted = {"kind": enum_word(pb.PeerKind, request.kind), "keys": list(request.peer_keys)}
        async with self.store.unit_of_work(caller.account_id) as uow:
            if request.peer_id:
                peer_id = parse_id(request.peer_id, "peer")
                rows = await uow.rows(SELECT_PEER_BY_ID, **wanted, id=peer_id)
            elif text := request.contains:
                rows = await uow.rows(SELECT_CLOSEST_PEERS, **wanted, text=text, size=page.size)
            else:
                rows = await uow.rows(
                    SELECT_PEER_PAGE, **wanted, after=page.after, fetch=page.fetch
                )
        return pb.ListPeersResponse(
            peers=map(peer_message, rows[: page.size]), next_page_token=page.next_token(rows)
        )

    async def UpdatePeer(
        self, request: pb.UpdatePeerRequest, caller: Caller
    ) -> pb.UpdatePeerResponse:
        return await update_peer(self.store, request, caller)

    async def EnsurePeer(
        self, request: pb.EnsurePeerRequest, caller: Caller
    ) -> pb.EnsurePeerResponse:
        key = request.peer_key
        wanted = replace(
            peers.Peer.new(key, agent=request.agent), name=peers.collapse_whitespace(request.name)
        )
        async with self.store.unit_of_work(caller.account_id) as uow:
            peer = (await peers.save(uow, {key: wanted}))[key]
            await uow.commit()
        return pb.EnsurePeerResponse(peer_id=str(peer.id), agent=peer.kind == "agent")

    async def ListScopes(
        self, request: pb.ListScopesRequest, caller: Caller
    ) -> pb.ListScopesResponse:
        async with self.store.unit_of_work(caller.account_id) as uow:
            return await list_scopes(uow, request)

    async def ListReadableScopes(
        self, request: pb.ListReadableScopesRequest, caller: Caller
    ) -> pb.ListReadableScopesResponse:
        page = Page(request.page_size, request.page_token)
        async with self.store.unit_of_work(caller.account_id) as uow:
            access = await read_access_at(
                uow, caller, scopes.ROOT, request.peer_key, descendants=True
            )
            for_itself = caller.acting_key(request.peer_key) == caller.peer_key
            rows = await uow.rows(
                SELECT_SCOPES_IN_USE,
                ids=_closest_first(access.paths, request.contains)
                if request.contains
                else sorted(scope_id for scope_id in access.paths if scope_id > page.after),
                always=[
                    scope_id
                    for scope_id, path in access.paths.items()
                    if path == scopes.ROOT or (for_itself and caller.may(PERMISSION_INSPECT, path))
                ],
                reader=access.reader_id,
                fetch=page.size if request.contains else page.fetch,
            )
        return pb.ListReadableScopesResponse(
            scope_paths=[access.path_of(row.id) for row in rows[: page.size]],
            next_page_token=page.next_token(rows),
        )

    async def SetScopeAccess(
        self, request: pb.SetScopeAccessRequest, caller: Caller
    ) -> pb.SetScopeAccessResponse:
        is_partial = bool(request.add_member_keys or request.remove_member_keys)
        if is_partial and (request.HasField("private") or request.member_keys):
            raise InvalidArgument(
                "add_member_keys and remove_member_keys go without private and member_keys.",
                "private",
            )
        if not (is_partial or request.HasField("private")):
            raise InvalidArgument("private is required.", "private")
        path = scopes.parse(request.scope_path)
        scope_id = scopes.id_of(caller.account_id, path)
        members = sorted(set(request.member_keys)) if request.private else None
        named = sorted(set(request.add_member_keys)) or members or []
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            if is_partial:
                members = await _change_members(uow, scope_id, request)
            elif request.private != await uow.exists(IS_SCOPE_PRIVATE, id=scope_id):
                await _reindex_account_level_knowledge(uow, caller, path)
            await uow.execute(SET_SCOPE_MEMBERS, id=scope_id, path=path, member_keys=members)
            detail = {"private": members is not None, "members": len(members or ())}
            uow.audit(AuditEntry(caller.actor, "scope.access_set", scope_id, scope_id, detail))
            known = await peers.find(uow, named)
            await uow.commit()
        return pb.SetScopeAccessResponse(unknown_keys=[k for k in named if k not in known])
