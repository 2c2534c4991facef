"""`account`, `audit` and `operations`."""

import shlex
from argparse import Namespace
from collections.abc import Iterator

from memhouse.admin.v1 import admin_pb2, operations_pb2
from memhouse_deploy.commands.remote import Answer, call, every_page
from memhouse_deploy.embedded.data_dir import with_client_file
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json, print_table

FAULTS = {
    "altered": "differs from what the chain accepted",
    "never_accepted": "is stored, but the chain never accepted it",
    "missing": "is gone, and no erasure's receipt lists it",
    "not_erased": "is stored, though an erasure's receipt lists it",
}


async def create_account(arguments: Namespace, settings: Settings) -> None:
    request = admin_pb2.CreateAccountRequest
    made = await call(
        settings, "operator_key", request, name=arguments.name, preset=arguments.preset
    )
    if arguments.json:
        print_json(made)
    else:
        print(f"Made Account {made['account_id']}. Its keys are shown only now:")
        print(f"  api_key    {made['api_key']}\n  admin_key  {made['admin_key']}")
        name = plain(shlex.quote(arguments.name))
        print(f"For its first sign-in, run `memhouse sign-in KEY --first --account {name}`.")


async def verify_audit(arguments: Namespace, settings: Settings) -> None:
    """An admin's key checks that Account's chain, and the operator's checks them all."""
    as_admin = (settings.admin_key or settings.token) and not settings.operator_key
    key = "admin_key" if as_admin or not with_client_file(settings).operator_key else "operator_key"
    request = admin_pb2.VerifyAuditRequest
    chains = (await call(settings, key, request, heads=arguments.head))["chains"]
    if arguments.json:
        print_json({"chains": chains})
    else:
        for chain in chains:
            _print_check(chain)
    if failures := [failure for chain in chains for failure in _failures(chain)]:
        raise CommandFailed(" ".join(failures))


def _print_check(chain: Answer) -> None:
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


def _failures(chain: Answer) -> Iterator[str]:
    account = f"Account {chain['account_id']}"
    if chain["broken_entry"] is not None:
        yield f"The audit chain is broken at entry {chain['broken_entry']} of {account}."
    if count := chain["contents"]["fault_count"]:
        yield f"What {account} stores does not match its audit chain. Faults: {count}."


async def list_lanes(arguments: Namespace, settings: Settings) -> None:
    answer = await call(settings, "admin_key", operations_pb2.ListLanesRequest)
    if arguments.json:
        print_json(answer)
    else:
        print_table(answer["lanes"], "No lanes.")


async def list_failed(arguments: Namespace, settings: Settings) -> None:
    runs = await every_page(settings, "admin_key", operations_pb2.ListFailedRunsRequest, "runs")
    if arguments.json:
        print_json({"runs": runs})
    else:
        print_table(runs, "No failed runs.")


async def requeue(arguments: Namespace, settings: Settings) -> None:
    narrowed = {"run_ids": arguments.run_ids, "error_class": arguments.error_class}
    answer = await call(settings, "admin_key", operations_pb2.RequeueRequest, **narrowed)
    print(f"Runs queued again: {answer['requeued_count']}")


async def sweep(arguments: Namespace, settings: Settings) -> None:
    answer = await call(settings, "admin_key", operations_pb2.SweepRequest)
    print(f"Queued the sweeps, runs {' and '.join(answer['run_ids'])}.")


async def reconcile(arguments: Namespace, settings: Settings) -> None:
    answer = await call(settings, "admin_key", operations_pb2.ReconcileRequest)
    print(f"Queued a pass of the reconciler, run {answer['run_id']}.")
