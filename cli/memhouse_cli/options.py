"""Options and value types that several commands share. Each option is a decorator."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any, TypeAlias

import click

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]
Completer: TypeAlias = Callable[[click.Context, click.Parameter, str], list[str]]

MAX_WAIT_SECONDS = 300

# Click checks nothing about it: each command reports a file that it cannot use in its own words.
PATH = click.Path(path_type=Path, readable=False)
TARGETS = ("peer", "scope", "account")
WIDER_TARGETS = ("scope", "account")
SENSITIVITIES = ("public", "internal", "personal", "restricted")
STATES = (
    *("proposed", "active", "provisional", "held", "rejected", "needs_revalidation"),
    *("contested", "superseded", "expired", "stale", "redacted", "retracted"),
)


def all_of(*options: Decorator) -> Decorator:
    """One decorator that adds these options, in this order."""
    return lambda function: reduce(lambda inner, option: option(inner), reversed(options), function)


def suggest(*values: str) -> Completer:
    """Tab completion for a value that the server checks, so that Click must not refuse any."""
    return lambda ctx, param, typed: [value for value in values if value.startswith(typed)]


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or float(text) > MAX_WAIT_SECONDS:
        raise click.BadParameter(f"must be from 0 to {MAX_WAIT_SECONDS} seconds")
    return float(text)


def wait(default: int, until: str) -> Decorator:
    return click.option(
        "--wait",
        type=_seconds,
        default=str(default),
        show_default=True,
        metavar="SECONDS",
        help=f"How long to wait {until}, from 0 to {MAX_WAIT_SECONDS}.",
    )


def scope(meaning: str) -> Decorator:
    """`--scope`, which is the root scope unless it is given."""
    return click.option("--scope", default="/", show_default=True, metavar="PATH", help=meaning)


def peer(meaning: str) -> Decorator:
    return click.option("--peer", metavar="KEY", help=meaning)


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes = click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
reader = peer("Read as this Peer (a person or an agent). By default, as the caller.")
statement_id = click.argument("knowledge_id", metavar="ID", help="The statement's id.")
state = click.option(
    "--state",
    metavar="STATE",
    shell_complete=suggest(*STATES),
    help="List only statements in this state, such as active, held or contested.",
)
group_session = click.option(
    "--group",
    is_flag=True,
    help="Join the group conversation that --session names. Without this, each person who uses "
    "that name has a conversation of their own.",
)
