"""The statements of a scope, and one statement with its explanation."""

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.pages import own_record, review
from memhouse_gateway.console.visit import Page, Visit


async def listing(visit: Visit) -> Json:
    listed = await visit.page("ListKnowledge", scope_path=visit.scope(), include_descendants=True)
    return listed | {"scopes": await visit.scopes()}


async def statement(visit: Visit) -> Json:
    return dict((await visit.look("Explain"))["explanation"])


PAGES = [
    Page("/knowledge", "knowledge", listing),
    Page("/knowledge/{knowledge_id}", "statement", statement, review.DECISIONS | own_record.SAY),
]
