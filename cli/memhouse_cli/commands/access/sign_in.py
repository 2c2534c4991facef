"""`sign-in`, `sign-out`, `whoami` and `password`: the person at the terminal."""

from contextlib import suppress

import click

from memhouse.admin.v1 import people_pb2 as pb
from memhouse.errors import Unauthenticated
from memhouse.wire.json_codec import Json
from memhouse_cli import options
from memhouse_cli.commands.access.grants import with_formatted_grants
from memhouse_cli.credentials import forget_sign_in, is_signed_in, save_sign_in
from memhouse_cli.output import print_one, printable
from memhouse_cli.parsing import command
from memhouse_cli.prompts import ask_new_password, ask_password
from memhouse_cli.rpc import call
from memhouse_deploy.embedded.data_dir import with_client_file
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings


@command("sign-in")
@click.argument("peer_key", metavar="KEY", help="Your Peer key, such as maya.")
@click.option(
    "--account",
    metavar="NAME",
    help="The Account's name. By default, MEMHOUSE_ACCOUNT or the Account that `memhouse up` "
    "created.",
)
@click.option(
    "--first",
    is_flag=True,
    help="Create the Account's first admin, or reset their password. It needs the operator's key.",
)
@click.option("--name", metavar="NAME", help="With --first: that person's name.")
async def sign_in(
    settings: Settings, peer_key: str, account: str | None, first: bool, name: str | None
) -> None:
    """Sign in with your password, so that later commands act as you.

    A script can give the password on standard input.
    """
    if not (account := account or with_client_file(settings).account):
        raise CommandFailed("Name the Account with --account, or start `memhouse up`.")
    if name and not first:
        raise CommandFailed("--name goes only with --first.")
    password = ask_new_password() if first else ask_password("Password")
    login = {"account": account, "peer_key": peer_key, "password": password}
    if first:
        await call(settings, "operator_key", pb.CreateFirstPersonRequest, **login, name=name)
    response = await call(settings, None, pb.SignInRequest, **login)
    save_sign_in(settings, account, peer_key, response["token"])
    print(printable(f"Signed in to {account} as {peer_key}, until {response['expires_at']}."))


@command("sign-out")
async def sign_out(settings: Settings) -> None:
    """Revoke all your sign-in tokens. Later commands use the API keys again."""
    if not is_signed_in(settings):
        print("Nobody is signed in.")
        return
    try:
        with suppress(Unauthenticated):  # the token has already expired or been revoked
            await call(settings, "token", pb.SignOutRequest)
    finally:
        forget_sign_in(settings)
    print("Signed out.")


@command()
@options.as_json
async def whoami(settings: Settings, as_json: bool) -> None:
    """Show who is signed in, and their grants."""
    me = await call(settings, "token", pb.GetSelfRequest)

    def as_row(person: Json) -> Json:
        return {"account": me["account"]} | with_formatted_grants(person)

    print_one(me, "person", as_row, as_json=as_json)


@command("password")
async def change_password(settings: Settings) -> None:
    """Change your password. You then have to sign in again."""
    await require_sign_in(settings)
    passwords = {
        "current_password": ask_password("Current password"),
        "password": ask_new_password(),
    }
    await call(settings, "token", pb.ChangePasswordRequest, **passwords)
    forget_sign_in(settings)
    print("Changed. Sign in again with it.")


async def require_sign_in(settings: Settings) -> None:
    """Fail on a missing or expired sign-in now, before anybody has typed a password."""
    await call(settings, "token", pb.GetSelfRequest)
