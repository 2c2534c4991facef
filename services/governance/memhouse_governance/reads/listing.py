"""Lists a reader's statements: those that search shows, or the visible ones in a given state."""

from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import governance_pb2 as pb
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.reads.visibility import Viewer, visible_page_query
from memhouse_rpc.caller import Caller
from memhouse_rpc.item_filter import ItemFilter, filter_parameters, matching_ids
from memhouse_rpc.knowledge_message import KnowledgeRow
from memhouse_rpc.read_access import require_read_access
from memhouse_rpc.wire_values import Page, enum_word, parse_as_of
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

_PAGE = "id > :after ORDER BY id LIMIT :fetch"
_HAS_WORDS = """(cardinality(:words ::text[]) = 0 OR NOT EXISTS (
    SELECT FROM unnest(:words ::text[]) word WHERE strpos(lower(statement), lower(word)) = 0))"""
_SHOWN = "SELECT * FROM governance.knowledge_for(:reader, :scopes, :as_of)"
SELECT_SHOWN = Query(KnowledgeRow, f"{_SHOWN} WHERE {_HAS_WORDS} AND {_PAGE}")
SELECT_SHOWN_AMONG = Query(
    KnowledgeRow, f"{_SHOWN} WHERE id = ANY (:ids) AND {_HAS_WORDS} AND {_PAGE}"
)
SELECT_IN_STATE = visible_page_query(f"state = :state AND {_HAS_WORDS}")


async def list_knowledge(
    uow: UnitOfWork, request: pb.ListKnowledgeRequest, caller: Caller
) -> pb.ListKnowledgeResponse:
    page = Page(request.page_size, request.page_token)
    as_of = parse_as_of(request.as_of)
    if as_of and request.state:
        raise InvalidArgument("as_of lists what was in use, so it cannot go with state.", "as_of")
    access = await require_read_access(
        uow, caller, request.scope_path, request.peer_key, descendants=request.include_descendants
    )
    viewer = Viewer.of(caller, access, request.peer_key)
    item_filter = ItemFilter.parse(request.filter)
    query, ids = SELECT_SHOWN, None
    if request.state:
        query = SELECT_IN_STATE
    elif item_filter:  # for a rare tag, this is far quicker than reading each statement's sources
        query, ids = SELECT_SHOWN_AMONG, await matching_ids(uow, access, item_filter)
    rows = await uow.rows(
        query,
        **viewer.parameters,
        **filter_parameters(item_filter),
        ids=ids,
        as_of=as_of,
        words=request.contains.split(),
        state=enum_word(knowledge_pb2.State, request.state),
        after=page.after,
        fetch=page.fetch,
    )
    return pb.ListKnowledgeResponse(
        knowledge=await viewer.messages(uow, rows[: page.size]),
        next_page_token=page.next_token(rows),
    )
