"""`dream` and `operations dreams`: start dream-time now, and show its recent runs."""

import time

import click

from memhouse.admin.v1 import operations_pb2 as pb
from memhouse.wire.json_codec import Json
from memhouse_cli import options
from memhouse_cli.output import print_json, printable
from memhouse_cli.parsing import command
from memhouse_cli.rpc import call, fetch_all
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings

FORCE_HINT = "Add --force to go ahead."
SKIP_REASONS = {
    "no_changes": "Nothing has changed.",
    "too_few_changes": f"Too little has changed. {FORCE_HINT}",
    "not_idle": f"It has only just changed. {FORCE_HINT}",
    "too_soon": f"Its last pass was only just now. {FORCE_HINT}",
    "budget": "The rest of today's token budget is kept for extraction.",
    "needs_model": "Finding contradictions needs a model: set MEMHOUSE_MODEL_PROVIDER.",
}


@command()
@click.option("--scope", metavar="PATH", help="Run only in this scope and the scopes below it.")
@click.option(
    "--force",
    is_flag=True,
    help="Run even if little has changed, or the last change or the last run was very recent.",
)
@options.wait(300, "for the runs to finish")
@options.as_json
async def dream(
    settings: Settings, scope: str | None, force: bool, wait: float, as_json: bool
) -> None:
    """Run dream-time now, in each scope whose knowledge has changed.

    Dream-time consolidates statements and finds contradictions between them. It also runs by
    itself every hour.
    """
    queued = await call(settings, "admin_key", pb.DreamRequest, scope_path=scope, force=force)
    deadline, runs = time.monotonic() + wait, []
    for run_id in queued["run_ids"]:
        wait = max(deadline - time.monotonic(), 0)
        response = await call(settings, "admin_key", pb.GetDreamRequest, run_id=run_id, wait=wait)
        runs.append(response["run"])
        if not as_json:
            print(_describe(response["run"]))
    if as_json:
        print_json({"runs": runs})
    elif not runs:
        where = f"No scope at or below {printable(scope)}" if scope else "No scope"
        print(f"{where} has knowledge that has changed since its last pass.")
    if any(run["status"] in ("repairable", "terminal") for run in runs):
        raise CommandFailed("A run failed: see `memhouse operations failed` and `memhouse doctor`.")


@command("dreams")
@options.as_json
async def list_dreams(settings: Settings, as_json: bool) -> None:
    """Show the last day's dream-time runs."""
    runs = await fetch_all(settings, "admin_key", pb.ListDreamsRequest, "runs")
    runs.sort(key=lambda run: run["created_at"])
    if as_json:
        print_json({"runs": runs})
        return
    for run in runs:
        print(f"{run['created_at'][:19]}  {run['trigger']:6}  {_describe(run)}")
    if not runs:
        print("No dream-time runs.")


def _describe(run: Json) -> str:
    outcome = run["decision"] if run["status"] == "completed" else run["status"]
    counts = [f"{name} {count}" for name, count in run["counts"].items() if count]
    error = f" ({run['last_error_class']})" if run["last_error_class"] else ""
    reason = f"\n  {SKIP_REASONS.get(run['reason'], run['reason'])}" if run["reason"] else ""
    scope = printable(run["scope_path"] or run["scope_id"])
    return f"{scope}  {', '.join([outcome + error, *counts])}{reason}"
