"""Lists knowledge for a reader."""

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_INSPECT
from memhouse.governance.v1 import governance_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge import knowledge_message
from memhouse_rpc.reading import reading_at
from memhouse_rpc.values import Page, word
from memhouse_store.unit_of_work import UnitOfWork

PAGE = text("""
    SELECT * FROM (
        SELECT * FROM governance.knowledge_for(:reader, :scopes, NULL) WHERE :state IN ('', state)
        UNION
        SELECT * FROM governance.withheld_knowledge_for(:reader, :scopes, :curated)
        WHERE :state <> '' AND state = :state
    ) k
    WHERE id > :after ORDER BY id LIMIT :fetch
""")


async def list_knowledge(
    uow: UnitOfWork, request: pb.ListKnowledgeRequest, caller: Caller
) -> pb.ListKnowledgeResponse:
    page = Page(request.page_size, request.page_token)
    reading = await reading_at(
        uow, caller, request.scope_path, request.peer_key, descendants=request.include_descendants
    )
    # A read for somebody else shows what they may see, not what the curator may.
    for_itself = caller.acting_key(request.peer_key) == caller.peer_key
    curated = [
        scope_id
        for scope_id, path in reading.paths.items()
        if for_itself and caller.may(PERMISSION_INSPECT, path)
    ]
    rows = await uow.rows(
        PAGE,
        reader=reading.reader_id,
        scopes=reading.scope_ids,
        curated=curated,
        state=word(knowledge_pb2.State, request.state),
        after=page.after,
        fetch=page.fetch,
    )
    return pb.ListKnowledgeResponse(
        knowledge=[knowledge_message(row, reading) for row in rows[: page.size]],
        next_page_token=page.next_token(rows),
    )
