"""`dream` and `operations dreams`."""

import time
from argparse import Namespace

from memhouse.admin.v1 import operations_pb2 as pb
from memhouse_deploy.commands.remote import Answer, call, every_page
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json

FORCE = "Add --force to go ahead."
REASONS = {
    "no_changes": "Nothing has changed.",
    "too_few_changes": f"Too little has changed. {FORCE}",
    "not_idle": f"It has only just changed. {FORCE}",
    "too_soon": f"Its last pass was only just now. {FORCE}",
    "budget": "The rest of today's token budget is kept for extraction.",
    "needs_model": "Finding contradictions needs a model: set MEMHOUSE_MODEL_PROVIDER.",
}


def _describe(run: Answer) -> str:
    ending = run["decision"] if run["status"] == "completed" else run["status"]
    counts = [f"{name} {count}" for name, count in run["counts"].items() if count]
    error = f" ({run['last_error_class']})" if run["last_error_class"] else ""
    reason = f"\n  {REASONS.get(run['reason'], run['reason'])}" if run["reason"] else ""
    scope = plain(run["scope_path"] or run["scope_id"])
    return f"{scope}  {', '.join([ending + error, *counts])}{reason}"


async def dream(arguments: Namespace, settings: Settings) -> None:
    wanted = {"scope_path": arguments.scope, "force": arguments.force}
    queued = await call(settings, "admin_key", pb.DreamRequest, **wanted)
    deadline, runs = time.monotonic() + arguments.wait, []
    for run_id in queued["run_ids"]:
        wait = max(deadline - time.monotonic(), 0)
        answer = await call(settings, "admin_key", pb.GetDreamRequest, run_id=run_id, wait=wait)
        runs.append(answer["run"])
        if not arguments.json:
            print(_describe(answer["run"]))
    if arguments.json:
        print_json({"runs": runs})
    elif not runs:
        where = f"No scope at or below {plain(arguments.scope)}" if arguments.scope else "No scope"
        print(f"{where} has knowledge that has changed since its last pass.")
    if any(run["status"] in ("repairable", "terminal") for run in runs):
        raise CommandFailed("A run failed: see `memhouse operations failed` and `memhouse doctor`.")


async def list_all(arguments: Namespace, settings: Settings) -> None:
    runs = await every_page(settings, "admin_key", pb.ListDreamsRequest, "runs")
    runs.sort(key=lambda run: run["created_at"])
    if arguments.json:
        print_json({"runs": runs})
        return
    for run in runs:
        print(f"{run['created_at'][:19]}  {run['trigger']:6}  {_describe(run)}")
    if not runs:
        print("No dream-time runs.")
