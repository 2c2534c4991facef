"""`connector`: manages the connectors that sync documents from a source."""

from pathlib import Path
from typing import Any

import click

from memhouse.document.v1 import connector_pb2 as pb
from memhouse.wire.json_codec import Json
from memhouse_cli import options, tag_options
from memhouse_cli.output import print_json, print_listing, print_table
from memhouse_cli.parsing import Group
from memhouse_cli.rpc import call, fetch_all
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings

COLUMNS = ("name", "source_kind", "location", "scope_path", "status", "synced_at", "file_count")
FILE_STATES = ("synced", "processing", "skipped", "failed", "partial", "overridden", "unseen")
CLEARABLE = ("access_key_ref", "secret_key_ref", "region", "options", "tags", "metadata")
FILES_SHOWN = 20

group = Group(
    "connector",
    help="Keep a scope's documents in sync with a folder, an S3 bucket, a Git repository or a "
    "web site.",
)
name_argument = click.argument("name", help="The connector's name.")
wait_option = options.wait(60, "for the sync to finish")

setting_options = options.all_of(
    click.option(
        "--every",
        "interval_seconds",
        type=int,
        metavar="SECONDS",
        help="The time between syncs. For a new connector, 300 by default.",
    ),
    click.option("--branch", metavar="NAME", help="The repository's branch, if not its default."),
    click.option(
        "--path",
        multiple=True,
        metavar="GLOB",
        help="Only these files of the repository, such as docs or '**/*.md'. Can be repeated.",
    ),
    click.option(
        "--option",
        multiple=True,
        metavar="KEY=VALUE",
        help="An option of the source's kind, such as max_pages=5000 for a site. An empty value "
        "removes it. Can be repeated.",
    ),
    click.option(
        "--access-key-ref",
        metavar="REF",
        help="Where the server finds the bucket's access key, or the repository's user name: "
        "env:NAME or file:PATH.",
    ),
    click.option(
        "--secret-key-ref",
        "--token-ref",
        metavar="REF",
        help="Where the server finds the bucket's secret key, or the repository's token: env:NAME "
        "or file:PATH.",
    ),
    click.option("--region", metavar="REGION", help="The bucket's region."),
    tag_options.tagging("every document that it syncs"),
)


@group.command("list")
@options.as_json
async def list_connectors(settings: Settings, as_json: bool) -> None:
    """List the connectors."""
    connectors = await fetch_all(settings, "admin_key", pb.ListConnectorsRequest, "connectors")
    print_listing("connectors", connectors, _row, as_json=as_json)


@group.command()
@name_argument
@click.argument(
    "location", help="A folder, a bucket as https://HOST/BUCKET/PREFIX, a repository or a site."
)
@options.scope("The scope to store its documents in, such as /wiki.")
@click.option(
    "--kind",
    metavar="KIND",
    help="folder, s3, git, web, or one that a package adds. By default, git if LOCATION ends in "
    ".git or has a --branch or a --path, s3 for any other URL, and else folder.",
    shell_complete=options.suggest("folder", "s3", "git", "web"),
)
@setting_options
@wait_option
@options.as_json
async def create(
    settings: Settings,
    name: str,
    location: str,
    scope: str,
    kind: str | None,
    wait: float,
    as_json: bool,
    **given: Any,
) -> None:
    """Create a connector and run its first sync.

    The server must allow its folder, or its host and secrets: see MEMHOUSE_ALLOWED_FOLDERS,
    MEMHOUSE_ALLOWED_HOSTS and MEMHOUSE_ALLOWED_SECRETS.
    """
    is_git = location.endswith(".git") or given["branch"] or given["path"]
    kind = kind or ("git" if is_git else "s3" if "://" in location else "folder")
    await call(
        settings,
        "admin_key",
        pb.CreateConnectorRequest,
        name=name,
        source_kind=kind,
        location=_absolute(location, kind),
        scope_path=scope,
        **_setting_fields({}, **given),
    )
    await _print_last_sync(settings, name, wait, as_json=as_json)


@group.command()
@name_argument
@click.option("--location", metavar="LOCATION", help="Where the source is now.")
@setting_options
@click.option(
    "--clear",
    multiple=True,
    type=click.Choice(CLEARABLE),
    help="A field to empty. Can be repeated.",
)
@wait_option
@options.as_json
async def edit(
    settings: Settings,
    name: str,
    location: str | None,
    clear: tuple[str, ...],
    wait: float,
    as_json: bool,
    **given: Any,
) -> None:
    """Change a connector, and sync it.

    Tags and metadata replace those that it has. An edit deletes no document: those that a new
    source lacks stay until `memhouse connector sync --prune`.
    """
    found = (await call(settings, "admin_key", pb.GetConnectorRequest, name=name))["connector"]
    await call(
        settings,
        "admin_key",
        pb.UpdateConnectorRequest,
        name=name,
        location=location and _absolute(location, found["source_kind"]),
        clear=list({*clear, "options"}),  # the request has every option that is to stay
        **_setting_fields({} if "options" in clear else found["options"], **given),
    )
    await _print_last_sync(settings, name, wait, as_json=as_json)


@group.command()
@name_argument
@click.option(
    "--prune",
    is_flag=True,
    help="Delete the documents that were kept when the source was edited or empty.",
)
@click.option(
    "--overwrite",
    is_flag=True,
    help="Store again the files whose documents somebody deleted or replaced.",
)
@wait_option
@options.as_json
async def sync(
    settings: Settings, name: str, prune: bool, overwrite: bool, wait: float, as_json: bool
) -> None:
    """Sync a connector now."""
    await call(
        settings, "admin_key", pb.SyncConnectorRequest, name=name, prune=prune, overwrite=overwrite
    )
    await _print_last_sync(settings, name, wait, as_json=as_json)


@group.command()
@name_argument
@options.as_json
async def show(settings: Settings, name: str, as_json: bool) -> None:
    """Show a connector's status, and the files not in step."""
    await _print_last_sync(settings, name, wait=0, as_json=as_json)


@group.command()
@name_argument
@click.option("--state", type=click.Choice(FILE_STATES), help="Only the files in this state.")
@click.option("--out-of-step", is_flag=True, help="Only the files that are not synced.")
@options.as_json
async def files(
    settings: Settings, name: str, state: str | None, out_of_step: bool, as_json: bool
) -> None:
    """List a connector's files, with each one's state."""
    found = await fetch_all(
        settings,
        "admin_key",
        pb.ListConnectorFilesRequest,
        "files",
        name=name,
        state=state,
        out_of_step=out_of_step,
    )
    print_listing("files", found, as_json=as_json)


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


def _absolute(location: str, kind: str) -> str:
    is_path = kind == "folder" or (kind == "git" and ":" not in location)
    return str(Path.cwd() / location) if is_path else location


def _setting_fields(
    stored_options: Json,
    branch: str | None,
    path: tuple[str, ...],
    option: tuple[str, ...],
    tagged: Json,
    **plain: object,
) -> Json:
    """Options are sent as text, so that a branch named 1.10 does not become a number."""
    pairs = [each.partition("=") for each in option]
    if not all(key and equals for key, equals, _ in pairs):
        raise click.BadParameter("must be KEY=VALUE, as in max_pages=5000", param_hint="--option")
    merged = stored_options | {key: value for key, _, value in pairs}
    if branch is not None:
        merged["branch"] = branch
    if path:
        merged["path"] = ",".join(path)
    return plain | tagged | {"options": {key: v for key, v in merged.items() if v != ""}}


def _row(connector: Json) -> Json:
    return {name: connector[name] for name in (*COLUMNS, "last_error_class")}


async def _print_out_of_step(settings: Settings, connector: Json) -> None:
    states = connector["file_states"]
    if states.keys() <= {"synced"}:
        return
    print("\nFiles:", ", ".join(f"{states[each]} {each}" for each in FILE_STATES if each in states))
    if states.keys() <= {"synced", "processing"}:
        return
    shown: list[Json] = []
    for state in [each for each in FILE_STATES[2:] if each in states]:
        fields = {"name": connector["name"], "state": state, "page_size": FILES_SHOWN}
        page = await call(settings, "admin_key", pb.ListConnectorFilesRequest, **fields)
        shown += page["files"]
    print_table(shown, "")
    print(f"\nTo list them all: memhouse connector files {connector['name']} --out-of-step")


async def _print_last_sync(settings: Settings, name: str, wait: float, *, as_json: bool) -> None:
    found = await call(settings, "admin_key", pb.GetConnectorRequest, name=name, wait=wait)
    if as_json:
        print_json(found)
    else:
        print_table([_row(found["connector"])], "")
        await _print_out_of_step(settings, found["connector"])
    if wait and (cause := found["connector"]["last_error_class"]):
        raise CommandFailed(f"The sync did not read the whole source ({cause}).")
