"""`key`: manages the API keys that programs call with."""

import click

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.wire.json_codec import Json
from memhouse_cli import options
from memhouse_cli.commands.access.grants import grant_option, with_formatted_grants
from memhouse_cli.output import print_json, print_listing, print_one
from memhouse_cli.parsing import Group
from memhouse_cli.rpc import call, fetch_all
from memhouse_deploy.settings import Settings

group = Group("key", help="Manage the API keys that programs call with.")
id_argument = click.argument("key_id", metavar="ID", help="The key's id, from `key list`.")
peer_option = options.peer(
    "The Peer (a person or an agent) that the key acts as unless a call names another."
)
pin_option = click.option(
    "--pin/--no-pin", default=None, help="Whether the key can speak and read only for that Peer."
)


@group.command("list")
@options.as_json
async def list_keys(settings: Settings, as_json: bool) -> None:
    """List the keys, without their secrets."""
    keys = await fetch_all(settings, "admin_key", pb.ListKeysRequest, "keys")
    print_listing("keys", keys, with_formatted_grants, as_json=as_json)


@group.command()
@click.argument("name", help="A name that says what the key is for.")
@grant_option(required=True)
@peer_option
@pin_option
@click.option(
    "--agent/--no-agent",
    default=None,
    help="If that Peer is new, whether it is an agent. By default it is, unless the key is pinned.",
)
@options.as_json
async def create(
    settings: Settings,
    name: str,
    grants: tuple[Json, ...],
    peer: str | None,
    pin: bool | None,
    agent: bool | None,
    as_json: bool,
) -> None:
    """Create a key. Its secret is shown only once."""
    fields = {"name": name, "grants": list(grants), "peer_key": peer, "pinned": pin, "agent": agent}
    _print_secret(await call(settings, "admin_key", pb.CreateKeyRequest, **fields), as_json=as_json)


@group.command()
@id_argument
@click.option("--name", metavar="NAME", help="Its new name.")
@grant_option(required=False)
@peer_option
@pin_option
@options.as_json
async def update(
    settings: Settings,
    key_id: str,
    name: str | None,
    grants: tuple[Json, ...],
    peer: str | None,
    pin: bool | None,
    as_json: bool,
) -> None:
    """Change a key's name, grants or Peer. What you leave out stays as it is."""
    changes = {"name": name, "grants": list(grants), "peer_key": peer, "pinned": pin}
    updated = await call(settings, "admin_key", pb.UpdateKeyRequest, **changes, key_id=key_id)
    print_one(updated, "key", with_formatted_grants, as_json=as_json)


@group.command()
@id_argument
@options.as_json
async def rotate(settings: Settings, key_id: str, as_json: bool) -> None:
    """Give a key a new secret in place of the old one."""
    rotated = await call(settings, "admin_key", pb.RotateKeyRequest, key_id=key_id)
    _print_secret(rotated, as_json=as_json)


@group.command()
@id_argument
async def revoke(settings: Settings, key_id: str) -> None:
    """Revoke a key, so that it no longer works."""
    await call(settings, "admin_key", pb.RevokeKeyRequest, key_id=key_id)
    print("Revoked.")


def _print_secret(key: Json, *, as_json: bool) -> None:
    if as_json:
        print_json(key)
    else:
        print(f"The secret of key {key['key_id']} is shown only now:\n  {key['api_key']}")
