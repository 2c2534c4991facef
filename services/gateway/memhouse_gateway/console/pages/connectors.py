"""Connectors, and the files that one of them had to skip."""

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import Page, PageRequest, submit_action


async def listing(page_request: PageRequest) -> Json:
    return await page_request.list_page("ListConnectors") | {
        "scopes": await page_request.readable_scopes()
    }


async def connector(page_request: PageRequest) -> Json:
    return await page_request.call_with_url("GetConnector")


ACTIONS = {
    "create": submit_action(
        "CreateConnector", "The connector is made, and its first sync has begun."
    ),
    "sync": submit_action("SyncConnector", "A sync has begun."),
    "pause": submit_action("UpdateConnector", "The connector is paused."),
    "resume": submit_action("UpdateConnector", "The connector is running again."),
    "delete": submit_action(
        "DeleteConnector", "The connector is removed. Its documents stay.", "/console/connectors"
    ),
}

PAGES = [
    Page("/connectors", "connectors", listing, ACTIONS),
    Page("/connectors/{name}", "connector", connector, ACTIONS),
]
