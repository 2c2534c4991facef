"""The entry point: parses the command line, then runs the command that it names.

This module imports nothing heavy, so that `--help` and completing a command's name are quick.
"""

import gc
import os

import click

from memhouse_cli.command_tree import memhouse
from memhouse_cli.parsing import INTERRUPTED, Invocation

# Libraries read these when they are imported, so they are set before any command's module is.
LIBRARY_ENVIRONMENT = {
    "GRPC_VERBOSITY": "NONE",
    "GRPC_ENABLE_FORK_SUPPORT": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "HF_HUB_VERBOSITY": "error",
}
# At Python's default of 700, a third of a server's imports is spent in the garbage collector.
ALLOCATIONS_PER_COLLECTION = 50_000


def configure_process() -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    for name, value in LIBRARY_ENVIRONMENT.items():
        os.environ.setdefault(name, value)


def main() -> int | str | None:
    """Return what `sys.exit` takes: an exit code, or an error message for exit code 1."""
    configure_process()
    try:
        parsed: Invocation | int | None = memhouse(prog_name="memhouse", standalone_mode=False)
    except click.UsageError as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return INTERRUPTED
    if not isinstance(parsed, Invocation):
        return parsed  # Click has printed the help, the version or a completion script

    from memhouse_cli.runner import run

    outcome = run(parsed)
    gc.freeze()  # or the interpreter would walk every object several times as it exits
    return outcome
