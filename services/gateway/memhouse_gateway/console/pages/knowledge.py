"""The statements of a scope, and one statement with its explanation."""

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.own_actions import own_actions
from memhouse_gateway.console.page_request import Page, Visit
from memhouse_gateway.console.pages import own_record, review


async def listing(visit: Visit) -> Json:
    listed = await visit.page("ListKnowledge", scope_path=visit.scope(), include_descendants=True)
    return listed | {"scopes": await visit.scopes()}


async def statement(visit: Visit) -> Json:
    found: Json = (await visit.look("Explain"))["explanation"]
    me = visit.me["person"]["peer_key"]
    offered = own_actions(found["knowledge"], found["sources"], me, in_record=False)
    return found | {"offered": offered}


PAGES = [
    Page("/knowledge", "knowledge", listing),
    Page("/knowledge/{knowledge_id}", "statement", statement, review.DECISIONS | own_record.SAY),
]
