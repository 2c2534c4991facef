"""The RPCs for an Account's Peers and scopes."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_INSPECT
from memhouse.errors import Conflict, InvalidArgument
from memhouse.ingest.v1 import directory_pb2 as pb
from memhouse_ingest import peers
from memhouse_jobs import queue, runs
from memhouse_rpc.caller import Caller
from memhouse_rpc.read_access import read_access_at
from memhouse_rpc.wire_values import Page, enum_number, enum_word, not_found
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry, ChangeFeed
from memhouse_store.database import Store
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

PEERS = text("""
    SELECT * FROM ingest.peers WHERE :kind IN ('', kind) AND id > :after ORDER BY id LIMIT :fetch
""")
CORRECT = text("""
    UPDATE ingest.peers p SET name = coalesce(:name, name), kind = coalesce(:kind, kind)
    WHERE key = :key
    RETURNING *, EXISTS (SELECT FROM admin.published_people s WHERE s.id = p.id) AS signs_in
""")
SCOPES = text("""
    SELECT id, path, member_keys, ingest.is_shared(path) AS shared FROM ingest.scopes
    WHERE id > :after ORDER BY id LIMIT :fetch
""")
# A path that only other people's conversations have made is not told to a reader.
IN_USE = text("""
    SELECT s.id FROM unnest(:ids ::uuid[]) AS s (id) LEFT JOIN ingest.scopes own USING (id)
    WHERE s.id = ANY (:always) OR member_keys IS NOT NULL OR shared IS NOT NULL
       OR (SELECT true FROM ingest.participants WHERE peer_id = :reader AND scope_id = s.id LIMIT 1)
       OR (SELECT true FROM ingest.documents_for(:reader, ARRAY[s.id]) LIMIT 1)
       OR (SELECT true FROM governance.knowledge_for(:reader, ARRAY[s.id], NULL) LIMIT 1)
    ORDER BY s.id LIMIT :fetch
""")
SET_ACCESS = text("""
    INSERT INTO ingest.scopes (id, path, member_keys) VALUES (:id, :path, :member_keys)
    ON CONFLICT (account_id, id) DO UPDATE SET member_keys = excluded.member_keys
""")
WAS_PRIVATE = text("SELECT true FROM ingest.scopes WHERE id = :id AND member_keys IS NOT NULL")
SHARED = text("""
    SELECT k.id, k.scope_id FROM governance.published_knowledge k
    JOIN ingest.scopes s ON s.id = k.scope_id
    WHERE shared_in = :root AND scope_id <> :root
      AND (folded_path = :path OR starts_with(folded_path, :prefix))
""")


async def _share_again(uow: UnitOfWork, caller: Caller, path: str) -> None:
    """The root indexes a scope's account-level statements only while the scope is open."""
    root, path = scopes.id_of(caller.account_id, scopes.ROOT), scopes.fold(path)
    shared = await uow.rows(SHARED, root=root, path=path, prefix=scopes.descendant_prefix(path))
    for each in shared:
        detail = {"from_scope_id": each.scope_id}
        uow.audit(
            AuditEntry(
                caller.actor, "knowledge.shared", each.id, root, detail, ChangeFeed.KNOWLEDGE
            )
        )
    if shared:
        queue.enqueue_at_commit(
            uow, runs.refresh(root, runs.MaintenancePlan.CURRENT, datetime.now(UTC))
        )


def _peer(row: Row) -> pb.Peer:
    return pb.Peer(peer_key=row.key, name=row.name, kind=enum_number(pb.PeerKind, row.kind))


def _scope(row: Row) -> pb.Scope:
    members = row.member_keys
    return pb.Scope(
        scope_path=row.path, private=members is not None, member_keys=members, shared=row.shared
    )


@dataclass(frozen=True)
class DirectoryService:
    store: Store

    async def ListPeers(self, request: pb.ListPeersRequest, caller: Caller) -> pb.ListPeersResponse:
        page, kind = (
            Page(request.page_size, request.page_token),
            enum_word(pb.PeerKind, request.kind),
        )
        async with self.store.unit_of_work(caller.account_id) as uow:
            rows = await uow.rows(PEERS, kind=kind, after=page.after, fetch=page.fetch)
        return pb.ListPeersResponse(
            peers=map(_peer, rows[: page.size]), next_page_token=page.next_token(rows)
        )

    async def UpdatePeer(
        self, request: pb.UpdatePeerRequest, caller: Caller
    ) -> pb.UpdatePeerResponse:
        name, kind = peers.tidy_name(request.name), enum_word(pb.PeerKind, request.kind) or None
        async with self.store.unit_of_work(caller.account_id) as uow:
            peer = await uow.row(CORRECT, key=request.peer_key, name=name, kind=kind)
            if peer is None:
                raise not_found("peer")
            if peer.signs_in and peer.kind == "agent":
                raise Conflict("This Peer has a sign-in, so it is a person.", "kind")
            detail = {"renamed": bool(name), "kind": peer.kind}
            uow.audit(AuditEntry(caller.actor, "peer.corrected", peer.id, detail=detail))
            await uow.commit()
        return pb.UpdatePeerResponse(peer=_peer(peer))

    async def EnsurePeer(
        self, request: pb.EnsurePeerRequest, caller: Caller
    ) -> pb.EnsurePeerResponse:
        key = request.peer_key
        wanted = replace(
            peers.Peer.new(key, agent=request.agent), name=peers.tidy_name(request.name)
        )
        async with self.store.unit_of_work(caller.account_id) as uow:
            peer = (await peers.save(uow, {key: wanted}))[key]
            await uow.commit()
        return pb.EnsurePeerResponse(peer_id=str(peer.id), agent=peer.kind == "agent")

    async def ListScopes(
        self, request: pb.ListScopesRequest, caller: Caller
    ) -> pb.ListScopesResponse:
        page = Page(request.page_size, request.page_token)
        async with self.store.unit_of_work(caller.account_id) as uow:
            rows = await uow.rows(SCOPES, after=page.after, fetch=page.fetch)
        return pb.ListScopesResponse(
            scopes=map(_scope, rows[: page.size]), next_page_token=page.next_token(rows)
        )

    async def ListReadableScopes(
        self, request: pb.ListReadableScopesRequest, caller: Caller
    ) -> pb.ListReadableScopesResponse:
        page = Page(request.page_size, request.page_token)
        async with self.store.unit_of_work(caller.account_id) as uow:
            reading = await read_access_at(
                uow, caller, scopes.ROOT, request.peer_key, descendants=True
            )
            for_itself = caller.acting_key(request.peer_key) == caller.peer_key
            rows = await uow.rows(
                IN_USE,
                ids=[scope_id for scope_id in reading.paths if scope_id > page.after],
                always=[
                    scope_id
                    for scope_id, path in reading.paths.items()
                    if path == scopes.ROOT or (for_itself and caller.may(PERMISSION_INSPECT, path))
                ],
                reader=reading.reader_id,
                fetch=page.fetch,
            )
        return pb.ListReadableScopesResponse(
            scope_paths=[reading.path_of(row.id) for row in rows[: page.size]],
            next_page_token=page.next_token(rows),
        )

    async def SetScopeAccess(
        self, request: pb.SetScopeAccessRequest, caller: Caller
    ) -> pb.SetScopeAccessResponse:
        if not request.HasField("private"):
            raise InvalidArgument("private is required.", "private")
        path = scopes.parse(request.scope_path)
        scope_id = scopes.id_of(caller.account_id, path)
        members = sorted(set(request.member_keys)) if request.private else None
        async with self.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            if request.private != bool(await uow.row(WAS_PRIVATE, id=scope_id)):
                await _share_again(uow, caller, path)
            await uow.execute(SET_ACCESS, id=scope_id, path=path, member_keys=members)
            detail = {"private": request.private, "members": len(members or ())}
            uow.audit(AuditEntry(caller.actor, "scope.access_set", scope_id, scope_id, detail))
            known = await peers.find(uow, members or [])
            await uow.commit()
        return pb.SetScopeAccessResponse(unknown_keys=[k for k in members or () if k not in known])
