"""`audit`: verifies the audit chain, and the stored messages and documents against it."""

from collections.abc import Iterator

import click

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse.wire.json_codec import Json
from memhouse_cli import options
from memhouse_cli.output import print_json
from memhouse_cli.parsing import Group
from memhouse_cli.rpc import call
from memhouse_deploy.embedded.data_dir import with_client_file
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings

FAULTS = {
    "altered": "differs from what the chain accepted",
    "never_accepted": "is stored, but the chain never accepted it",
    "missing": "is gone, and no erasure's receipt lists it",
    "not_erased": "is stored, though an erasure's receipt lists it",
}

group = Group("audit", help="Check the audit chain, which is each Account's tamper-evident log.")


@group.command()
@click.option(
    "--head",
    "heads",
    multiple=True,
    metavar="HEAD",
    help="A head that an earlier check printed. With it, the check also finds entries that "
    "were cut from the end. Can be repeated.",
)
@options.as_json
async def verify(settings: Settings, heads: tuple[str, ...], as_json: bool) -> None:
    """Check the chain's hashes, and that what is stored matches it.

    An admin's key checks that Account, and the operator's key checks every Account. It exits with 1
    if anything does not match.
    """
    as_admin = (settings.admin_key or settings.token) and not settings.operator_key
    key = "admin_key" if as_admin or not with_client_file(settings).operator_key else "operator_key"
    chains = (await call(settings, key, pb.VerifyAuditRequest, heads=list(heads)))["chains"]
    if as_json:
        print_json({"chains": chains})
    else:
        for chain in chains:
            _print_check(chain)
    if failures := [failure for chain in chains for failure in _failures(chain)]:
        raise CommandFailed(" ".join(failures))


def _print_check(chain: Json) -> None:
    account, contents = f"Account {chain['account_id']}", chain["contents"]
    if chain["broken_entry"] is None:
        checked = "Checked against them: messages {message_count}, versions {version_count}."
        print(
            f"{account}: {chain['entry_count']} entries hold.",
            checked.format_map(contents),
            f"Head: {chain['head']}",
        )
    for fault in contents["faults"]:
        print(f"{account}: {fault['type']} {fault['id']} {FAULTS[fault['reason']]}.")
    if unlisted := contents["fault_count"] - len(contents["faults"]):
        print(f"{account}: faults that are not listed: {unlisted}.")


def _failures(chain: Json) -> Iterator[str]:
    account = f"Account {chain['account_id']}"
    if chain["broken_entry"] is not None:
        yield f"The audit chain is broken at entry {chain['broken_entry']} of {account}."
    if count := chain["contents"]["fault_count"]:
        yield f"What {account} stores does not match its audit chain. Faults: {count}."
