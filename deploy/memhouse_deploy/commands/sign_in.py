"""`sign-in`, `sign-out`, `whoami` and `password`."""

from argparse import Namespace
from contextlib import suppress

from memhouse.admin.v1 import people_pb2 as pb
from memhouse.errors import Unauthenticated
from memhouse_deploy.commands.credentials import forget_sign_in, save_sign_in, saved_sign_in
from memhouse_deploy.commands.keys import with_grants_spelt
from memhouse_deploy.commands.remote import call
from memhouse_deploy.embedded.data_dir import with_client_file
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.prompts import new_password, password
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_one


async def sign_in(arguments: Namespace, settings: Settings) -> None:
    if not (account := arguments.account or with_client_file(settings).account):
        raise CommandFailed("Name the Account with --account, or start `memhouse up`.")
    if arguments.name and not arguments.first:
        raise CommandFailed("--name goes only with --first.")
    secret = new_password() if arguments.first else password("Password")
    who = {"account": account, "peer_key": arguments.peer_key, "password": secret}
    if arguments.first:
        await call(
            settings, "operator_key", pb.CreateFirstPersonRequest, **who, name=arguments.name
        )
    answer = await call(settings, None, pb.SignInRequest, **who)
    save_sign_in(settings, account, arguments.peer_key, answer["token"])
    print(plain(f"Signed in to {account} as {arguments.peer_key}, until {answer['expires_at']}."))


async def sign_out(arguments: Namespace, settings: Settings) -> None:
    if not (settings.token or saved_sign_in(settings)):
        print("Nobody is signed in.")
        return
    try:
        with suppress(Unauthenticated):  # it has ended already
            await call(settings, "token", pb.SignOutRequest)
    finally:
        forget_sign_in(settings)
    print("Signed out.")


async def whoami(arguments: Namespace, settings: Settings) -> None:
    me = await call(settings, "token", pb.GetSelfRequest)
    print_one(
        arguments, me, "person", lambda row: {"account": me["account"]} | with_grants_spelt(row)
    )


async def change_password(arguments: Namespace, settings: Settings) -> None:
    await call(settings, "token", pb.GetSelfRequest)  # before anything is typed
    passwords = {"current_password": password("Current password"), "password": new_password()}
    await call(settings, "token", pb.ChangePasswordRequest, **passwords)
    forget_sign_in(settings)
    print("Changed. Sign in again with it.")
