"""Turns the parser's tree into a flat run of headings, paragraphs and tables."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

IMAGE = re.compile(r"!\[([^\[\]]*)\]\([^()]*\)")
TAG = re.compile(r"<[^<>]*>")
CONTROLS = re.compile("[\0-\x08\x0e-\x1f\x7f\ufeff\u00ad\u200b]")
SPACES = re.compile(r"[^\S\n]+")


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    page: int | None = None
    level: int | None = None  # of a heading
    is_table: bool = False  # then each line is a row


def clean(text: str) -> str:
    text = CONTROLS.sub("", IMAGE.sub(r"\1", unicodedata.normalize("NFC", text)))
    lines = (SPACES.sub(" ", line.replace("\t", " | ")).strip() for line in text.splitlines())
    return "\n".join(filter(None, lines))


def _table(grid: Mapping[str, Any]) -> str:
    rows: dict[int, dict[int, str]] = defaultdict(dict)
    for cell in grid["cells"]:
        if content := " ".join(cell["content"].split()):
            rows[cell["row"]][cell["col"]] = content
    columns = sorted({column for row in rows.values() for column in row})
    lines = []
    for _, row in sorted(rows.items()):
        last = max(row)
        lines.append(" | ".join(row.get(column, "") for column in columns if column <= last))
    return "\n".join(lines)


def _text(node: Mapping[str, Any]) -> str:
    match node["node_type"]:
        case "table":
            return _table(node["grid"])
        case "metadata_block":
            return "\n".join(f"{entry['key']}: {entry['value']}" for entry in node["entries"])
        case "definition_item":
            return f"{node['term']}: {node['definition']}"
        case "raw_block":
            return html.unescape(TAG.sub(" ", node["content"]))
        case "image":
            return node.get("description") or ""
    return node.get("text") or ""


def blocks_of(nodes: Iterator[tuple[Mapping[str, Any], int | None]]) -> Iterator[Block]:
    """Each node comes with its page."""
    for node, page in nodes:
        if text := clean(_text(node)):
            kind = node["node_type"]
            level = 0 if kind == "title" else node["level"] if kind == "heading" else None
            yield Block(text, page, level, kind == "table")
