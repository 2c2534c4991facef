"""Asks for passwords and confirmations. A script gives each password as a line of input."""

import getpass
import signal
import sys
from collections.abc import Callable

from memhouse_deploy.failures import CommandFailed


def _read_interruptibly(read: Callable[[], str]) -> str:
    # The event loop's own handler would not run until the line had been typed.
    loop_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return read()
    except (KeyboardInterrupt, EOFError):
        print(file=sys.stderr)
        raise CommandFailed("Nothing was changed.") from None
    finally:
        signal.signal(signal.SIGINT, loop_handler)


def ask_password(prompt: str) -> str:
    if sys.stdin.isatty():
        return _read_interruptibly(lambda: getpass.getpass(f"{prompt}: "))
    return _read_interruptibly(sys.stdin.readline).rstrip("\r\n")


def ask_new_password() -> str:
    chosen = ask_password("New password, of 12 characters or more")
    if sys.stdin.isatty() and ask_password("The same again") != chosen:
        raise CommandFailed("The two passwords differ.")
    return chosen


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise CommandFailed("There is no terminal to ask at. Add --yes.")
    print(f"{question} Type yes to go on: ", end="", file=sys.stderr, flush=True)
    if _read_interruptibly(input).strip().lower() != "yes":
        raise CommandFailed("Nothing was changed.")
