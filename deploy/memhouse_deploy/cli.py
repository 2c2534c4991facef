"""The `memhouse` command: runs one command, and turns its failure into one sentence."""

import asyncio
import os
import pkgutil
import signal
import sys
from collections.abc import Coroutine

import uvloop

from memhouse.errors import MemhouseError
from memhouse_deploy import arguments, settings
from memhouse_deploy.failures import CommandFailed
from memhouse_models.downloads import DownloadError
from memhouse_telemetry import logs

UNTIL_STOPPED = ("start:up", "start:serve")
INTERRUPTED = 130

# Libraries read these when they are imported.
ENVIRONMENT = {
    "GRPC_VERBOSITY": "NONE",
    "GRPC_ENABLE_FORK_SUPPORT": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "HF_HUB_VERBOSITY": "error",
}


async def _until_signalled(command: Coroutine[None, None, None]) -> bool:
    """Return whether a signal stopped it. A second signal does not cut its cleaning up short."""
    task = asyncio.create_task(command)
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            asyncio.get_running_loop().add_signal_handler(
                stop, lambda: task.cancelling() or task.cancel()
            )
    try:
        await task
    except asyncio.CancelledError:
        return True
    return False


def main() -> int | str:
    asked = arguments.parser().parse_args()
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    sys.setswitchinterval(0.0005)  # the event loop waits this long for a busy thread, on each turn
    serves = asked.function == "start:serve"
    logs.configure(as_json=serves)
    try:
        chosen = settings.load()
        if chosen.log_format:
            logs.configure(as_json=chosen.log_format == "json")
        command = pkgutil.resolve_name(f"memhouse_deploy.commands.{asked.function}")
        signalled = uvloop.run(_until_signalled(command(asked, chosen)))
        sys.stdout.flush()
    except (CommandFailed, MemhouseError, DownloadError) as failure:
        return f"memhouse: {failure}"
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return INTERRUPTED if signalled and asked.function not in UNTIL_STOPPED else 0
