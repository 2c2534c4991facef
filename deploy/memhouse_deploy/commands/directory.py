"""`peer` and `scope`."""

import sys
from argparse import Namespace

from memhouse.ingest.v1 import directory_pb2 as pb
from memhouse_deploy.commands.remote import call, every_page
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_listing, print_one


async def list_peers(arguments: Namespace, settings: Settings) -> None:
    request = pb.ListPeersRequest
    peers = await every_page(settings, "admin_key", request, "peers", kind=arguments.kind)
    print_listing(arguments, "peers", peers)


async def update_peer(arguments: Namespace, settings: Settings) -> None:
    fields = {"peer_key": arguments.peer_key, "name": arguments.name, "kind": arguments.kind}
    print_one(arguments, await call(settings, "admin_key", pb.UpdatePeerRequest, **fields), "peer")


async def list_scopes(arguments: Namespace, settings: Settings) -> None:
    scopes = await every_page(settings, "admin_key", pb.ListScopesRequest, "scopes")
    print_listing(arguments, "scopes", scopes)


async def close_scope(arguments: Namespace, settings: Settings) -> None:
    access = {"scope_path": arguments.scope, "private": True, "member_keys": arguments.member_keys}
    answer = await call(settings, "admin_key", pb.SetScopeAccessRequest, **access)
    for key in answer["unknown_keys"]:
        print(f"Warning: no Peer has the key {plain(key)} yet.", file=sys.stderr)
    print("It is now read only for those members.")


async def open_scope(arguments: Namespace, settings: Settings) -> None:
    access = {"scope_path": arguments.scope, "private": False}
    await call(settings, "admin_key", pb.SetScopeAccessRequest, **access)
    print("It is now open to every grant that covers it.")
