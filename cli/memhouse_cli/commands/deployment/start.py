"""`demo`, `up` and `serve`: the three ways to run the services."""

import gc
import json
import shlex
from pathlib import Path

import click

from memhouse_cli import options
from memhouse_cli.option_syntax import ListOption
from memhouse_cli.parsing import command
from memhouse_deploy.embedded.data_dir import DataDir, with_client_file
from memhouse_deploy.settings import SERVICES, Settings
from memhouse_jobs.kinds import Lane

FIRST_MESSAGE = {
    "session_id": "hello",
    "scope_path": "/",
    "peer_key": "orla",
    "peer_name": "Orla",
    "content": "I keep bees.",
}


@command()
async def demo(settings: Settings) -> None:
    """Run a sample conversation through a temporary stack, and show its facts and some searches.

    The stack and its data are deleted afterwards.
    """
    from memhouse_cli.commands.deployment.demo_script import run_demo

    await run_demo(settings)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**16:
        raise click.BadParameter("must be a number from 0 to 65535")
    return int(text)


@command(runs_until_stopped=True)
@click.option(
    "--data-dir",
    type=options.PATH,
    metavar="DIR",
    help="Where to keep the data. By default, MEMHOUSE_DATA_DIR or your user data folder.",
)
@click.option(
    "--port",
    type=_port,
    default="4000",
    show_default=True,
    metavar="N",
    help="The port for REST, MCP and the console. 0 picks a free one.",
)
async def up(settings: Settings, data_dir: Path | None, port: int) -> None:
    """Run every service, with its own PostgreSQL and NATS, on 127.0.0.1. Ctrl-C stops it.

    The first start creates an Account. Its keys are saved in `client.json` in the data folder,
    where the other commands find them.
    """
    from memhouse_deploy import telemetry
    from memhouse_deploy.embedded.stack import embedded_stack
    from memhouse_deploy.model_config import describe_models

    settings = settings.model_copy(update={"data_dir": data_dir or settings.data_dir})
    data = DataDir.of(settings)
    with telemetry.exporting(settings, "memhouse"):
        async with embedded_stack(settings, port) as stack:
            prefix = (
                f"MEMHOUSE_DATA_DIR={shlex.quote(str(data.path))} " if settings.data_dir else ""
            )
            print(
                f"memhouse is ready at {stack.url}. Ctrl-C stops it.\n"
                f"{describe_models(settings)}\n"
                f"Keys and addresses are in {data.client_file}. Try:\n\n"
                f"  curl {stack.url}/api/v1/ingest \\\n"
                f"    -H 'Authorization: Bearer {stack.api_key}' \\\n"
                f"    -d '{json.dumps(FIRST_MESSAGE)}'\n"
                f"  {prefix}memhouse search 'Who keeps bees?' --peer orla\n\n"
                f"For the console at {stack.url}/console, first choose a name and a password:\n\n"
                f"  {prefix}memhouse sign-in YOUR_KEY --first --name 'Your Name'\n",
                flush=True,
            )
            gc.freeze()  # or each full collection would stop all calls to walk the loaded modules
            await stack.keep_alive()


def _complete_service_or_lane(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    """Click takes the words after the first lane for services, but they are further lanes."""
    names = SERVICES if ctx.params.get("lanes") is None else tuple(Lane)
    return options.suggest(*names)(ctx, param, typed)


@command(runs_until_stopped=True, logs_json=True)
@click.argument(
    "services",
    nargs=-1,
    required=True,
    type=click.Choice(SERVICES),
    metavar="SERVICE...",
    shell_complete=_complete_service_or_lane,
    help=f"The services to run: {', '.join(SERVICES)}.",
)
@click.option(
    "--lanes",
    cls=ListOption,
    metavar="[LANE]...",
    shell_complete=options.suggest(*Lane),
    help=f"Take background jobs only from these lanes (queues): {', '.join(Lane)}. With no "
    "lane after it, take none. By default, from every lane of these services.",
)
@click.option(
    "--wait",
    is_flag=True,
    help="If PostgreSQL or NATS is down at the start, wait for it and do not fail.",
)
async def serve(
    settings: Settings, services: tuple[str, ...], lanes: tuple[str, ...] | None, wait: bool
) -> None:
    """Run services in this process, against the PostgreSQL and NATS that the settings name."""
    from memhouse_deploy.serve import select_lanes, serve_until_cancelled

    settings = with_client_file(settings) if settings.data_dir else settings
    await serve_until_cancelled(settings, services, select_lanes(services, lanes), wait=wait)
