"""A curator's look at what a reader would be given."""

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_CURATE, PERMISSION_READ
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.context.context import get_context
from memhouse_projection.search.searcher import Search
from memhouse_rpc.caller import Allow, Caller
from memhouse_rpc.wire_values import not_found
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store

# An agent takes part in everybody's conversations, so it is no reader to look as.
READER = text("""
    SELECT id, ARRAY(SELECT path FROM ingest.published_scopes
                     WHERE key = ANY (member_keys) AND :curator <> ALL (member_keys)) AS private
    FROM ingest.published_peers WHERE key = :reader AND kind = 'person'
""")


async def _stand_in(store: Store, request: pb.PreviewReaderRequest, curator: Caller) -> Caller:
    """Record the look. Return a caller who reads for the reader, and only where the curator may."""
    path = scopes.parse(request.scope_path)
    curator.require(PERMISSION_CURATE, path)
    async with store.unit_of_work(curator.account_id) as uow:
        reader = await uow.row(READER, reader=request.peer_key, curator=curator.peer_key)
        if reader is None:
            raise not_found("person")
        scope_id, detail = scopes.id_of(uow.account_id, path), {"search": bool(request.query)}
        uow.audit(AuditEntry(curator.actor, "reader.previewed", reader.id, scope_id, detail))
        await uow.commit()
    allows = tuple(
        Allow(allow.scope_path, frozenset({PERMISSION_READ}))
        for allow in curator.allows
        if PERMISSION_CURATE in allow.permissions
    )
    denies = (*curator.denies, *reader.private)
    return Caller(curator.actor, curator.account, allows, denies, request.peer_key)


async def preview(
    store: Store, search: Search, request: pb.PreviewReaderRequest, curator: Caller
) -> pb.PreviewReaderResponse:
    reader, path = await _stand_in(store, request, curator), request.scope_path
    context = await get_context(store, pb.GetContextRequest(scope_path=path), reader)
    if not request.query.strip():
        return pb.PreviewReaderResponse(context=context)
    asked = pb.SearchRequest(
        query=request.query, scope_path=path, include_descendants=request.include_descendants
    )
    return pb.PreviewReaderResponse(context=context, search=await search.answer(asked, reader))
