"""`rebuild` and `operations indexes`: rebuild the search indexes, and show their progress."""

import asyncio
import sys

import click
from tqdm import tqdm

from memhouse.projection.v1.projection_pb2 import ListIndexesRequest, RebuildRequest
from memhouse_cli import options
from memhouse_cli.commands.admin.language_warning import language_warning
from memhouse_cli.output import print_json, print_table, printable
from memhouse_cli.parsing import command
from memhouse_cli.rpc import call
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings

POLL_SECONDS = 1


@command("indexes")
@options.as_json
async def list_indexes(settings: Settings, as_json: bool) -> None:
    """Show how much of the data each search index covers."""
    response = await call(settings, "admin_key", ListIndexesRequest)
    if as_json:
        print_json(response)
        return
    print_table(response["indexes"], "No indexes.")
    print(f"Embedder: {printable(response['embedder'] or 'not reachable')}")
    if warning := language_warning(response):
        print(warning)
    if response["last_error_class"]:
        print(f"{'Failed' if response['failed'] else 'Held up'}: {response['last_error_class']}")


@command()
@click.option("--no-wait", is_flag=True, help="Return as soon as the rebuild is queued.")
async def rebuild(settings: Settings, no_wait: bool) -> None:
    """Rebuild every projection (the search indexes and context cards) from the stored data."""
    queued = await call(settings, "admin_key", RebuildRequest)
    print(f"Queued the rebuild, run {queued['run_id']}. It goes on if you interrupt this command.")
    if not no_wait:
        await wait_for_rebuild(settings)
        print("Every projection is rebuilt.")


async def wait_for_rebuild(settings: Settings) -> None:
    reported_errors = {None}
    with tqdm(unit=" entries", disable=None, leave=False) as bar:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            state = await call(settings, "admin_key", ListIndexesRequest)
            if state["failed"]:
                raise CommandFailed(
                    f"The rebuild failed ({state['last_error_class']}): "
                    "see `memhouse operations failed` and `memhouse doctor`."
                )
            bar.n, bar.total = (sum(i[n] for i in state["indexes"]) for n in ("done", "total"))
            if state["last_error_class"] not in reported_errors:
                reported_errors.add(state["last_error_class"])
                bar.write(f"Held up: {state['last_error_class']}. It will try again.", sys.stderr)
            if not state["rebuilding"]:
                return
