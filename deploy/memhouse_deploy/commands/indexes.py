"""`rebuild` and `operations indexes`."""

import asyncio
import sys
from argparse import Namespace

from tqdm import tqdm

from memhouse.projection.v1.projection_pb2 import ListIndexesRequest, RebuildRequest
from memhouse_deploy.commands.remote import call
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json, print_table

POLL_SECONDS = 1


async def list_all(arguments: Namespace, settings: Settings) -> None:
    answer = await call(settings, "admin_key", ListIndexesRequest)
    if arguments.json:
        print_json(answer)
        return
    print_table(answer["indexes"], "No indexes.")
    print(f"Embedder: {plain(answer['embedder'] or 'not reachable')}")
    if answer["last_error_class"]:
        print(f"{'Failed' if answer['failed'] else 'Held up'}: {answer['last_error_class']}")


async def rebuild(arguments: Namespace, settings: Settings) -> None:
    queued = await call(settings, "admin_key", RebuildRequest)
    print(f"Queued the rebuild, run {queued['run_id']}. It goes on if you interrupt this command.")
    if not arguments.no_wait:
        await follow_rebuild(settings)
        print("Every projection is rebuilt.")


async def follow_rebuild(settings: Settings) -> None:
    causes = {None}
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
            if state["last_error_class"] not in causes:
                causes.add(state["last_error_class"])
                bar.write(f"Held up: {state['last_error_class']}. It will try again.", sys.stderr)
            if not state["rebuilding"]:
                return
