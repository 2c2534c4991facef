"""`account`: creates Accounts, with the operator's key."""

import shlex

import click

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse_cli import options
from memhouse_cli.output import print_account_keys, print_json, printable
from memhouse_cli.parsing import Group
from memhouse_cli.rpc import call
from memhouse_deploy.settings import Settings

group = Group("account", help="Create Accounts (tenants). It needs the operator's key.")


@group.command()
@click.argument("name", help="The Account's name, which people give when they sign in.")
@click.option(
    "--preset",
    metavar="PRESET",
    shell_complete=options.suggest("standard", "strict"),
    help="The gate rules that it starts with: standard (the default), or strict, which leaves "
    "more for review.",
)
@options.as_json
async def create(settings: Settings, name: str, preset: str | None, as_json: bool) -> None:
    """Create an Account. Its two keys are shown only once."""
    account = await call(
        settings, "operator_key", pb.CreateAccountRequest, name=name, preset=preset
    )
    if as_json:
        print_json(account)
    else:
        print(f"Made Account {account['account_id']}. Its keys are shown only now:")
        print_account_keys(account)
        quoted = printable(shlex.quote(name))
        print(f"For its first sign-in, run `memhouse sign-in KEY --first --account {quoted}`.")
