"""Lists knowledge for a reader."""

from sqlalchemy import text

from memhouse.governance.v1 import governance_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.reads.visibility import Sight, page_where
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge_message import knowledge_message
from memhouse_rpc.read_access import require_read_access
from memhouse_rpc.wire_values import Page, enum_word
from memhouse_store.unit_of_work import UnitOfWork

_PAGE = "id > :after ORDER BY id LIMIT :fetch"
SHOWN = text(f"SELECT * FROM governance.knowledge_for(:reader, :scopes, NULL) WHERE {_PAGE}")
IN_STATE = page_where("state = :state")


async def list_knowledge(
    uow: UnitOfWork, request: pb.ListKnowledgeRequest, caller: Caller
) -> pb.ListKnowledgeResponse:
    page = Page(request.page_size, request.page_token)
    reading = await require_read_access(
        uow, caller, request.scope_path, request.peer_key, descendants=request.include_descendants
    )
    rows = await uow.rows(
        IN_STATE if request.state else SHOWN,
        **Sight.of(caller, reading, request.peer_key).parameters,
        state=enum_word(knowledge_pb2.State, request.state),
        after=page.after,
        fetch=page.fetch,
    )
    return pb.ListKnowledgeResponse(
        knowledge=[knowledge_message(row, reading) for row in rows[: page.size]],
        next_page_token=page.next_token(rows),
    )
