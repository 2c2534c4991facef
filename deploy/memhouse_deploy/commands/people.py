"""`person`."""

import sys
from argparse import Namespace

from memhouse.admin.v1 import people_pb2 as pb
from memhouse.governance.v1.erasure_pb2 import ExportPersonRequest, ExportPersonResponse
from memhouse_deploy.commands.keys import with_grants_spelt
from memhouse_deploy.commands.remote import Answer, call, connected, every_page
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.prompts import new_password
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import print_listing, print_one


def _print(arguments: Namespace, answer: Answer) -> None:
    print_one(arguments, answer, "person", with_grants_spelt)


async def list_all(arguments: Namespace, settings: Settings) -> None:
    people = await every_page(settings, "admin_key", pb.ListPeopleRequest, "people")
    print_listing(arguments, "people", people, with_grants_spelt)


async def create(arguments: Namespace, settings: Settings) -> None:
    await call(settings, "token", pb.GetSelfRequest)  # before anything is typed
    who = {"peer_key": arguments.peer_key, "name": arguments.name, "grants": arguments.grants}
    made = await call(settings, "token", pb.CreatePersonRequest, **who, password=new_password())
    _print(arguments, made)


async def update(arguments: Namespace, settings: Settings) -> None:
    if not (arguments.grants or arguments.password):
        raise CommandFailed("Give --grant or --password.")
    await call(settings, "token", pb.GetSelfRequest)
    password = new_password() if arguments.password else None
    if password == "":
        raise CommandFailed("The password is empty.")
    changes = {"peer_key": arguments.peer_key, "grants": arguments.grants, "password": password}
    _print(arguments, await call(settings, "token", pb.UpdatePersonRequest, **changes))


async def delete(arguments: Namespace, settings: Settings) -> None:
    removed = await call(settings, "token", pb.DeletePersonRequest, peer_key=arguments.peer_key)
    print("They can no longer sign in. What is held about them stays: see `memhouse erase`.")
    print(f"Keys that were pinned to them, and are now revoked: {removed['revoked_key_count']}")


async def export(arguments: Namespace, settings: Settings) -> None:
    request = ExportPersonRequest(peer_key=arguments.peer_key)
    async with connected(settings, "admin_key", "governance") as (channels, credential):
        async for piece in channels.receive(request, ExportPersonResponse, credential):
            sys.stdout.buffer.write(piece.file)
