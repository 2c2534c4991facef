"""Prints users' text so that a terminal cannot take it for commands."""

import json
import re

UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(text: str, width: int | None = None) -> str:
    """One line, with control characters spelt out."""
    line = " ".join(text.split())
    if width and len(line) > width:
        line = line[: width - 1] + "…"
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], line)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(rows: list[dict[str, object]], when_empty: str) -> None:
    if not rows:
        print(when_empty)
        return
    lines = [
        list(rows[0]),
        *([plain("-" if v is None else str(v)) for v in r.values()] for r in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip()
        )
