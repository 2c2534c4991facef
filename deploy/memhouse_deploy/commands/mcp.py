"""`mcp`: the MCP tools over stdio, for a host that starts its own servers."""

from argparse import Namespace

from mcp.server.stdio import stdio_server

from memhouse import AsyncClient
from memhouse.client.discovery import find
from memhouse.errors import InvalidArgument
from memhouse_deploy.settings import Settings
from memhouse_gateway.mcp import server
from memhouse_gateway.mcp.connection import Link


async def serve(arguments: Namespace, settings: Settings) -> None:
    """A saved sign-in is passed over: an agent is to have no person's rights."""
    if "" in (arguments.peer, arguments.session):
        raise InvalidArgument("--peer and --session cannot be empty.")
    if arguments.group and not arguments.session:
        raise InvalidArgument("--group needs --session, the name that its members share.")
    address, key = find(settings.url or settings.addresses, settings.api_key, admin=False)
    async with AsyncClient(address, key) as client, stdio_server() as (received, sent):
        place = arguments.scope, arguments.peer, arguments.name, arguments.session
        link = Link(client.call, key, *place, group=arguments.group)
        tools = server.build(lambda _: link)
        await tools.run(received, sent, tools.create_initialization_options())
