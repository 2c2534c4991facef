"""`scope`: lists scopes, limits them to members, and shares the facts that are said in them."""

import sys
from functools import partial

import click

from memhouse.governance.v1.sharing_pb2 import SetScopeSharingRequest
from memhouse.ingest.v1 import directory_pb2 as pb
from memhouse.wire.json_codec import Json
from memhouse_cli import options
from memhouse_cli.output import print_json, print_listing, printable
from memhouse_cli.parsing import Group
from memhouse_cli.prompts import confirm
from memhouse_cli.rpc import call, fetch_all
from memhouse_deploy.settings import Settings

# The messages of `share` are under True, and those of `unshare` under False.
OUTCOME = {
    True: "{} is shared: facts said there from now on go to every reader, unless personal.",
    False: "{} is not shared: facts said there from now on stay in their conversations.",
}
PAST = {
    True: "Earlier statements that go to every reader: {knowledge:,}\n"
    "Earlier statements that stay private: {knowledge_kept:,}",
    False: "Earlier statements that return to their conversations: {knowledge:,}\n"
    "Earlier statements that stay shared, as a curator approved them: {knowledge_kept:,}",
}
QUESTION = {
    True: "People said these when the scope was not shared.",
    False: "Other readers will lose these.",
}
PAST_UNTOUCHED = "What was said before stays as it is. --include-past changes that too."

group = Group(
    "scope", help="List scopes (paths such as /support), share them, and make them private."
)
path_argument = click.argument("path", help="The scope, such as /support.")
sharing_options = options.all_of(
    click.option(
        "--include-past",
        is_flag=True,
        help="Also apply it to what has already been said. It shows a count and asks first.",
    ),
    click.option("--preview", is_flag=True, help="Only count what would change."),
    options.yes,
    options.as_json,
)


@group.command("list")
@options.as_json
async def list_scopes(settings: Settings, as_json: bool) -> None:
    """List the scopes, and which are shared or private."""
    scopes = await fetch_all(settings, "admin_key", pb.ListScopesRequest, "scopes")
    print_listing("scopes", scopes, as_json=as_json)


@group.command("private")
@path_argument
@click.argument(
    "member_keys",
    nargs=-1,
    required=True,
    metavar="KEY...",
    help="The Peer keys of all its members.",
)
async def make_private(settings: Settings, path: str, member_keys: tuple[str, ...]) -> None:
    """Let only the named members read a scope."""
    access = {"scope_path": path, "private": True, "member_keys": list(member_keys)}
    response = await call(settings, "admin_key", pb.SetScopeAccessRequest, **access)
    for key in response["unknown_keys"]:
        print(f"Warning: no Peer has the key {printable(key)} yet.", file=sys.stderr)
    print("It is now read only for those members.")


@group.command("open")
@path_argument
async def make_open(settings: Settings, path: str) -> None:
    """Undo `scope private`, so that grants alone decide who reads."""
    await call(settings, "admin_key", pb.SetScopeAccessRequest, scope_path=path, private=False)
    print("It is now open to every grant that covers it.")


@group.command()
@path_argument
@sharing_options
async def share(
    settings: Settings, path: str, include_past: bool, preview: bool, yes: bool, as_json: bool
) -> None:
    """Show the facts that are said in a scope to all its readers.

    It applies from now on, to the scopes below it too. Personal and restricted facts, and the
    messages themselves, stay in their conversations.
    """
    await _set_sharing(
        settings,
        path,
        shared=True,
        include_past=include_past,
        preview=preview,
        yes=yes,
        as_json=as_json,
    )


@group.command()
@path_argument
@sharing_options
async def unshare(
    settings: Settings, path: str, include_past: bool, preview: bool, yes: bool, as_json: bool
) -> None:
    """Keep the facts that are said in a scope in their conversations.

    It applies from now on, to the scopes below it too.
    """
    await _set_sharing(
        settings,
        path,
        shared=False,
        include_past=include_past,
        preview=preview,
        yes=yes,
        as_json=as_json,
    )


async def _set_sharing(
    settings: Settings,
    path: str,
    *,
    shared: bool,
    include_past: bool,
    preview: bool,
    yes: bool,
    as_json: bool,
) -> None:
    change = {"shared": shared, "include_past": include_past}
    send = partial(call, settings, "admin_key", SetScopeSharingRequest, scope_path=path, **change)
    if include_past and not (preview or yes):
        print(_summary(await send(preview=True), **change), file=sys.stderr)
        confirm(QUESTION[shared])
    response = await send(preview=preview)
    if as_json:
        print_json(response)
        return
    outcome = OUTCOME[shared].format(printable(path))
    print("This is a preview, and nothing has changed." if preview else outcome)
    print(_summary(response, **change))


def _summary(response: Json, *, shared: bool, include_past: bool) -> str:
    past = PAST[shared].format_map(response["counts"]) if include_past else PAST_UNTOUCHED
    return f"Scopes affected, including those below it: {response['counts']['scopes']:,}\n{past}"
