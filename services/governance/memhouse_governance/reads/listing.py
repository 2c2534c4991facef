"""Lists a reader's statements: those that search shows, or the visible ones in a given state."""

from memhouse.governance.v1 import governance_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.reads.visibility import Viewer, visible_page_query
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge_message import KnowledgeRow, knowledge_message
from memhouse_rpc.read_access import require_read_access
from memhouse_rpc.wire_values import Page, enum_word
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

_PAGE = "id > :after ORDER BY id LIMIT :fetch"
SELECT_SHOWN = Query(
    KnowledgeRow, f"SELECT * FROM governance.knowledge_for(:reader, :scopes, NULL) WHERE {_PAGE}"
)
SELECT_IN_STATE = visible_page_query("state = :state")


async def list_knowledge(
    uow: UnitOfWork, request: pb.ListKnowledgeRequest, caller: Caller
) -> pb.ListKnowledgeResponse:
    page = Page(request.page_size, request.page_token)
    access = await require_read_access(
        uow, caller, request.scope_path, request.peer_key, descendants=request.include_descendants
    )
    rows = await uow.rows(
        SELECT_IN_STATE if request.state else SELECT_SHOWN,
        **Viewer.of(caller, access, request.peer_key).parameters,
        state=enum_word(knowledge_pb2.State, request.state),
        after=page.after,
        fetch=page.fetch,
    )
    return pb.ListKnowledgeResponse(
        knowledge=[knowledge_message(row, access) for row in rows[: page.size]],
        next_page_token=page.next_token(rows),
    )
