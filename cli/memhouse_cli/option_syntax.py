"""Option syntax that Click lacks. A command line is rewritten into Click's before it is parsed.

- A long option can be abbreviated: `--include-d` is `--include-descendants`.
- A negative number, or text with a space such as "- buy milk", is a value despite its dash.
- An option never takes another option as its value. `erase ... --scope --preview` is a usage
  error, where Click would take "--preview" for the scope and erase.
- A `ListOption` takes all the values that follow it, or none: `--lanes ingest dream`.
"""

import re
from collections import deque
from collections.abc import Sequence
from typing import Any

import click

NEGATIVE_NUMBER = re.compile(r"-\d+|-\d*\.\d+")


class ListOption(click.Option):
    """An option with any number of values, separated by spaces or commas.

    The command gets a tuple of them, or None if the option is absent.
    """

    def __init__(self, names: Sequence[str], **kwargs: Any) -> None:
        super().__init__(names, is_flag=False, flag_value=(), type=click.UNPROCESSED, **kwargs)

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        return tuple(value.split(",")) if isinstance(value, str) else value


def normalise_arguments(ctx: click.Context, arguments: list[str]) -> list[str]:
    """Return the options, each as `--name` or `--name=value`, then `--` and the positionals."""
    options, remaining = _options_by_name(ctx), deque(arguments)
    named: list[str] = []
    positional: list[str] = []
    while remaining and (word := remaining.popleft()) != "--":
        if _is_value(ctx, word):
            positional.append(word)
            continue
        word = expand_abbreviation(ctx, word)
        option = options.get(word)  # None if it is unknown, or already has its "=value"
        if option is None or option.is_flag:
            named.append(word)
        elif values := _take_values(ctx, option, remaining):
            named.append(f"{word}={','.join(values)}")
        elif isinstance(option, ListOption):
            named.append(word)
        elif not ctx.resilient_parsing:  # during completion, the value is still to be typed
            raise click.BadOptionUsage(word, f"Option {word!r} requires an argument.", ctx)
    return [*named, "--", *positional, *remaining]


def expand_abbreviation(ctx: click.Context, word: str) -> str:
    """An unknown or ambiguous option is returned as it is, for Click to refuse."""
    _, equals, value = word.partition("=")
    matches = _matching_options(ctx, word)
    return matches[0] + equals + value if len(matches) == 1 else word


def _options_by_name(ctx: click.Context) -> dict[str, click.Option]:
    options = [each for each in ctx.command.get_params(ctx) if isinstance(each, click.Option)]
    return {name: option for option in options for name in (*option.opts, *option.secondary_opts)}


def _matching_options(ctx: click.Context, word: str) -> list[str]:
    typed, names = word.partition("=")[0], _options_by_name(ctx)
    if typed in names:
        return [typed]
    is_long = typed.startswith("--") and typed != "--"
    return [name for name in names if is_long and name.startswith(typed)]


def _is_value(ctx: click.Context, word: str) -> bool:
    if word == "-" or not word.startswith("-") or NEGATIVE_NUMBER.fullmatch(word):
        return True
    return " " in word and not _matching_options(ctx, word)


def _take_values(ctx: click.Context, option: click.Option, remaining: deque[str]) -> list[str]:
    values = []
    while remaining and _is_value(ctx, remaining[0]):
        values.append(remaining.popleft())
        if not isinstance(option, ListOption):
            break
    return values
