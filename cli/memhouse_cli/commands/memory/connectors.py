"""`connector`: manages the connectors that sync documents from a folder or an S3 bucket."""

from pathlib import Path

import click

from memhouse.document.v1 import connector_pb2 as pb
from memhouse.wire.json_codec import Json
from memhouse_cli import options, tag_options
from memhouse_cli.output import print_json, print_listing, print_table
from memhouse_cli.parsing import Group
from memhouse_cli.rpc import call, fetch_all
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings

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

group = Group("connector", help="Keep a scope's documents in sync with a folder or an S3 bucket.")
name_argument = click.argument("name", help="The connector's name.")
wait_option = options.wait(60, "for the sync to finish")


@group.command("list")
@options.as_json
async def list_connectors(settings: Settings, as_json: bool) -> None:
    """List the connectors."""
    connectors = await fetch_all(settings, "admin_key", pb.ListConnectorsRequest, "connectors")
    print_listing("connectors", connectors, _row, as_json=as_json)


@group.command()
@name_argument
@click.argument("location", help="A folder, or a bucket as https://HOST/BUCKET/PREFIX.")
@options.scope("The scope to store its documents in, such as /wiki.")
@click.option(
    "--every", type=int, metavar="SECONDS", help="The time between syncs. By default, 300."
)
@click.option(
    "--access-key-ref",
    metavar="REF",
    help="Where the server finds the bucket's access key: env:NAME or file:PATH.",
)
@click.option(
    "--secret-key-ref",
    metavar="REF",
    help="Where the server finds the bucket's secret key: env:NAME or file:PATH.",
)
@click.option("--region", metavar="REGION", help="The bucket's region.")
@tag_options.tagging("every document that it syncs")
@wait_option
@options.as_json
async def create(
    settings: Settings,
    name: str,
    location: str,
    scope: str,
    every: int | None,
    access_key_ref: str | None,
    secret_key_ref: str | None,
    region: str | None,
    tagged: Json,
    wait: float,
    as_json: bool,
) -> None:
    """Create a connector and run its first sync.

    The server must allow its folder, or its host and secrets: see MEMHOUSE_ALLOWED_FOLDERS,
    MEMHOUSE_ALLOWED_HOSTS and MEMHOUSE_ALLOWED_SECRETS.
    """
    in_s3 = "://" in location
    await call(
        settings,
        "admin_key",
        pb.CreateConnectorRequest,
        name=name,
        kind="s3" if in_s3 else "folder",
        location=location if in_s3 else str(Path.cwd() / location),
        scope_path=scope,
        interval_seconds=every,
        access_key_ref=access_key_ref,
        secret_key_ref=secret_key_ref,
        region=region,
        **tagged,
    )
    await _print_last_sync(settings, name, wait, as_json=as_json)


@group.command()
@name_argument
@wait_option
@options.as_json
async def sync(settings: Settings, name: str, wait: float, as_json: bool) -> None:
    """Sync a connector now."""
    await call(settings, "admin_key", pb.SyncConnectorRequest, name=name)
    await _print_last_sync(settings, name, wait, as_json=as_json)


@group.command()
@name_argument
@options.as_json
async def show(settings: Settings, name: str, as_json: bool) -> None:
    """Show a connector's last sync, and the files that it skipped."""
    await _print_last_sync(settings, name, wait=0, as_json=as_json)


@group.command()
@name_argument
async def pause(settings: Settings, name: str) -> None:
    """Stop syncing a connector until it is resumed."""
    await call(settings, "admin_key", pb.UpdateConnectorRequest, name=name, paused=True)
    print("Paused.")


@group.command()
@name_argument
async def resume(settings: Settings, name: str) -> None:
    """Start syncing a paused connector again."""
    await call(settings, "admin_key", pb.UpdateConnectorRequest, name=name, paused=False)
    print("Resumed.")


@group.command()
@name_argument
async def delete(settings: Settings, name: str) -> None:
    """Remove a connector. Its documents stay."""
    await call(settings, "admin_key", pb.DeleteConnectorRequest, name=name)
    print("Removed. Its documents stay.")


def _row(connector: Json) -> Json:
    return {name: connector[name] for name in (*COLUMNS, "last_error_class")}


async def _print_last_sync(settings: Settings, name: str, wait: float, *, as_json: bool) -> None:
    found = await call(settings, "admin_key", pb.GetConnectorRequest, name=name, wait=wait)
    if as_json:
        print_json(found)
    else:
        print_table([_row(found["connector"])], "")
        if found["skipped_files"]:
            print("\nSkipped")
            print_table(found["skipped_files"], "")
    if wait and (cause := found["connector"]["last_error_class"]):
        raise CommandFailed(f"The sync did not read the whole source ({cause}).")
