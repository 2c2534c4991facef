"""Prints users' text so that a terminal cannot take it for commands."""

import json
import re
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from memhouse.wire.names import quote_if_odd

# Columns whose values are typed into other commands, so a stray space must show.
EXACT_COLUMNS = frozenset({"account", "key", "member_keys", "peer_key", "scope_path"})
UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


Row = dict[str, Any]


def plain(text: str, width: int | None = None) -> str:
    """One line, with control characters spelt out."""
    line = " ".join(text.split())
    if width and len(line) > width:
        line = line[: width - 1] + "…"
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], line)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_listing(
    arguments: Namespace, name: str, items: list[Row], as_row: Callable[[Row], Row] = dict
) -> None:
    if arguments.json:
        print_json({name: items})
    else:
        print_table(list(map(as_row, items)), f"No {name}.")


def print_one(
    arguments: Namespace, answer: Row, name: str, as_row: Callable[[Row], Row] = dict
) -> None:
    if arguments.json:
        print_json(answer)
    else:
        print_table([as_row(answer[name])], "")


def _cell(column: str, value: object) -> str:
    if column in EXACT_COLUMNS and value and isinstance(value, str | list):
        return ", ".join(map(quote_if_odd, [value] if isinstance(value, str) else value))
    if isinstance(value, list):
        value = ", ".join(value) or None
    return plain("-" if value is None else str(value))


def print_table(rows: list[Row], when_empty: str) -> None:
    if not rows:
        print(when_empty)
        return
    lines = [list(rows[0]), *(list(map(_cell, row, row.values())) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip()
        )
