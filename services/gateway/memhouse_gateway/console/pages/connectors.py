"""Connectors, and the files that one of them had to skip."""

from memhouse.wire.json_codec import Json
from memhouse_gateway.console.page_request import Page, Visit, submits


async def listing(visit: Visit) -> Json:
    return await visit.page("ListConnectors") | {"scopes": await visit.scopes()}


async def connector(visit: Visit) -> Json:
    return await visit.look("GetConnector")


ACTIONS = {
    "create": submits("CreateConnector", "The connector is made, and its first sync has begun."),
    "sync": submits("SyncConnector", "A sync has begun."),
    "pause": submits("UpdateConnector", "The connector is paused."),
    "resume": submits("UpdateConnector", "The connector is running again."),
    "delete": submits(
        "DeleteConnector", "The connector is removed. Its documents stay.", "/console/connectors"
    ),
}

PAGES = [
    Page("/connectors", "connectors", listing, ACTIONS),
    Page("/connectors/{name}", "connector", connector, ACTIONS),
]
