"""`connector`."""

from argparse import Namespace
from pathlib import Path

from memhouse.document.v1 import connector_pb2 as pb
from memhouse_deploy.commands.remote import Answer, call, every_page
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import print_json, print_listing, print_table

COLUMNS = (
    "name",
    "location",
    "scope_path",
    "paused",
    "syncing",
    "synced_at",
    "file_count",
    "skipped_count",
)


def _row(connector: Answer) -> Answer:
    return {name: connector[name] for name in (*COLUMNS, "last_error_class")}


async def _report(arguments: Namespace, settings: Settings, wait: float) -> None:
    found = await call(
        settings, "admin_key", pb.GetConnectorRequest, name=arguments.name, wait=wait
    )
    if arguments.json:
        print_json(found)
    else:
        print_table([_row(found["connector"])], "")
        if found["skipped_files"]:
            print("\nSkipped")
            print_table(found["skipped_files"], "")
    if wait and (cause := found["connector"]["last_error_class"]):
        raise CommandFailed(f"The sync did not read the whole source ({cause}).")


async def create(arguments: Namespace, settings: Settings) -> None:
    in_s3 = "://" in arguments.location
    await call(
        settings,
        "admin_key",
        pb.CreateConnectorRequest,
        name=arguments.name,
        kind="s3" if in_s3 else "folder",
        location=arguments.location if in_s3 else str(Path.cwd() / arguments.location),
        scope_path=arguments.scope,
        interval_seconds=arguments.every,
        access_key_ref=arguments.access_key_ref,
        secret_key_ref=arguments.secret_key_ref,
        region=arguments.region,
    )
    await _report(arguments, settings, arguments.wait)


async def sync(arguments: Namespace, settings: Settings) -> None:
    await call(settings, "admin_key", pb.SyncConnectorRequest, name=arguments.name)
    await _report(arguments, settings, arguments.wait)


async def show(arguments: Namespace, settings: Settings) -> None:
    await _report(arguments, settings, wait=0)


async def list_all(arguments: Namespace, settings: Settings) -> None:
    connectors = await every_page(settings, "admin_key", pb.ListConnectorsRequest, "connectors")
    print_listing(arguments, "connectors", connectors, _row)


async def pause(arguments: Namespace, settings: Settings) -> None:
    await call(settings, "admin_key", pb.UpdateConnectorRequest, name=arguments.name, paused=True)
    print("Paused.")


async def resume(arguments: Namespace, settings: Settings) -> None:
    await call(settings, "admin_key", pb.UpdateConnectorRequest, name=arguments.name, paused=False)
    print("Resumed.")


async def delete(arguments: Namespace, settings: Settings) -> None:
    await call(settings, "admin_key", pb.DeleteConnectorRequest, name=arguments.name)
    print("Removed. Its documents stay.")
