"""Prints tables, JSON and users' text, which is escaped so that it cannot control the terminal."""

import json
import re
import sys
from collections.abc import Callable

from memhouse.wire.json_codec import Json
from memhouse.wire.names import quote_if_odd

# Columns whose values are typed into other commands, so a stray space must show.
EXACT_COLUMNS = frozenset({"account", "key", "member_keys", "peer_key", "scope_path"})
CONTROL_CHARACTERS = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, width: int | None = None) -> str:
    """Return the text as one line of at most `width` characters, with control codes escaped."""
    line = " ".join(text.split())
    if width and len(line) > width:
        line = line[: width - 1] + "…"
    return CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], line)


def _pairs(metadata: Json) -> list[str]:
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in metadata.items()]


def print_tags(item: Json, indent: int) -> None:
    """Print a line with an item's tags and metadata, if it has any."""
    parts = {"tags": item["tags"], "metadata": _pairs(item["metadata"])}
    if line := "; ".join(f"{name} {', '.join(each)}" for name, each in parts.items() if each):
        print(" " * indent + printable(line))


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_listing(
    name: str, items: list[Json], as_row: Callable[[Json], Json] = dict, *, as_json: bool
) -> None:
    """Print the items as a table, or as a JSON object that holds them under `name`."""
    if as_json:
        print_json({name: items})
    else:
        print_table(list(map(as_row, items)), f"No {name}.")


def print_one(
    response: Json, name: str, as_row: Callable[[Json], Json] = dict, *, as_json: bool
) -> None:
    """Print `response[name]` as a table of one row, or the whole response as JSON."""
    if as_json:
        print_json(response)
    else:
        print_table([as_row(response[name])], "")


def print_warnings(response: Json) -> None:
    for warning in response["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)


def print_account_keys(account: Json) -> None:
    print(f"  api_key    {account['api_key']}\n  admin_key  {account['admin_key']}")


def _cell(column: str, value: object) -> str:
    if column in EXACT_COLUMNS and value and isinstance(value, str | list):
        return ", ".join(map(quote_if_odd, [value] if isinstance(value, str) else value))
    if column == "metadata" and isinstance(value, dict):
        value = _pairs(value)
    if isinstance(value, list):
        value = ", ".join(value) or None
    return printable("-" if value is None else str(value))


def print_table(rows: list[Json], when_empty: str) -> None:
    if not rows:
        print(when_empty)
        return
    lines = [list(rows[0]), *(list(map(_cell, row, row.values())) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip()
        )
