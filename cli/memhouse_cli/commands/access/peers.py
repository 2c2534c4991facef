"""`peer`: lists and corrects the people and agents that an Account knows."""

import click

from memhouse.ingest.v1 import directory_pb2 as pb
from memhouse_cli import options
from memhouse_cli.output import print_listing, print_one
from memhouse_cli.parsing import Group
from memhouse_cli.rpc import call, fetch_all
from memhouse_deploy.settings import Settings

KIND = click.Choice(("person", "agent"))

group = Group("peer", help="List and correct Peers: the people and agents that speak and read.")


@group.command("list")
@click.option("--kind", type=KIND, help="List only people, or only agents.")
@options.as_json
async def list_peers(settings: Settings, kind: str | None, as_json: bool) -> None:
    """List the Peers."""
    peers = await fetch_all(settings, "admin_key", pb.ListPeersRequest, "peers", kind=kind)
    print_listing("peers", peers, as_json=as_json)


@group.command()
@click.argument("peer_key", metavar="KEY", help="The Peer's key, such as maya.")
@click.option("--name", metavar="NAME", help="Its new name.")
@click.option("--kind", type=KIND, help="Whether it is a person or an agent.")
@options.as_json
async def update(
    settings: Settings, peer_key: str, name: str | None, kind: str | None, as_json: bool
) -> None:
    """Correct a Peer's name or kind."""
    fields = {"peer_key": peer_key, "name": name, "kind": kind}
    updated = await call(settings, "admin_key", pb.UpdatePeerRequest, **fields)
    print_one(updated, "peer", as_json=as_json)
