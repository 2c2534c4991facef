"""Asks the person at the terminal. A script answers on standard input, a line for each."""

import getpass
import signal
import sys
from collections.abc import Callable

from memhouse_deploy.failures import CommandFailed


def _typed(read: Callable[[], str]) -> str:
    # The event loop's own handler would not run until the line had been typed.
    loops_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return read()
    except (KeyboardInterrupt, EOFError):
        print(file=sys.stderr)
        raise CommandFailed("Nothing was changed.") from None
    finally:
        signal.signal(signal.SIGINT, loops_handler)


def password(prompt: str) -> str:
    if sys.stdin.isatty():
        return _typed(lambda: getpass.getpass(f"{prompt}: "))
    return _typed(sys.stdin.readline).rstrip("\r\n")


def new_password() -> str:
    chosen = password("New password, of 12 characters or more")
    if sys.stdin.isatty() and password("The same again") != chosen:
        raise CommandFailed("The two passwords differ.")
    return chosen


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise CommandFailed("There is no terminal to ask at. Add --yes.")
    print(f"{question} Type yes to go on: ", end="", file=sys.stderr, flush=True)
    if _typed(input).strip().lower() != "yes":
        raise CommandFailed("Nothing was changed.")
