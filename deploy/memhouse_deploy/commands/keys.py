"""`key`."""

from argparse import Namespace

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.wire.names import quote_if_odd
from memhouse_deploy.commands.remote import Answer, call, every_page
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import print_json, print_listing, print_one


def with_grants_spelt(holder: Answer) -> Answer:
    grants = [
        f"{grant['role'] or 'deny'}:{quote_if_odd(grant['scope_path'])}"
        for grant in holder["grants"]
    ]
    return holder | {"grants": grants}


def _fields(arguments: Namespace) -> Answer:
    own = {"peer_key": arguments.peer, "pinned": arguments.pin}
    return {"name": arguments.name, "grants": arguments.grants, **own}


def _print_secret(arguments: Namespace, answer: Answer) -> None:
    if arguments.json:
        print_json(answer)
    else:
        print(f"The secret of key {answer['key_id']} is shown only now:\n  {answer['api_key']}")


async def list_all(arguments: Namespace, settings: Settings) -> None:
    keys = await every_page(settings, "admin_key", pb.ListKeysRequest, "keys")
    print_listing(arguments, "keys", keys, with_grants_spelt)


async def create(arguments: Namespace, settings: Settings) -> None:
    fields = _fields(arguments) | {"agent": arguments.agent}
    _print_secret(arguments, await call(settings, "admin_key", pb.CreateKeyRequest, **fields))


async def update(arguments: Namespace, settings: Settings) -> None:
    fields = _fields(arguments) | {"key_id": arguments.key_id}
    answer = await call(settings, "admin_key", pb.UpdateKeyRequest, **fields)
    print_one(arguments, answer, "key", with_grants_spelt)


async def rotate(arguments: Namespace, settings: Settings) -> None:
    answer = await call(settings, "admin_key", pb.RotateKeyRequest, key_id=arguments.key_id)
    _print_secret(arguments, answer)


async def revoke(arguments: Namespace, settings: Settings) -> None:
    await call(settings, "admin_key", pb.RevokeKeyRequest, key_id=arguments.key_id)
    print("Revoked.")
