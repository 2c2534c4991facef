"""Reads the legacy binary files of Word and PowerPoint (.doc and .ppt) with office_oxide."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any, Literal

import office_oxide
import olefile

from memhouse_document.parsing.blocks import Block
from memhouse_document.parsing.errors import ParseError
from memhouse_document.parsing.office.doc_styles import with_direct_formatting
from memhouse_document.parsing.office.grid import Grid
from memhouse_document.parsing.office.package import ENCRYPTED_OFFICE, damage_as_corrupt
from memhouse_document.parsing.office.runs import (
    SHIFTS,
    Run,
    all_bold,
    cell_text,
    effect_of,
    margin_blocks,
    paragraph,
    require_text,
    slide_blocks,
)

MARGINS = ("header", "footer", "first_page_header", "first_page_footer")

Node = dict[str, Any]  # of the library's tree, in which what is absent may be null


def _runs(node: Node) -> Iterator[Run]:
    for child in node.get("content") or ():
        if child["type"] == "text":
            shift = SHIFTS.get(child.get("vertical_align"), 0)
            effect = effect_of(shift, is_removed=child.get("strikethrough"))
            yield Run(child["text"], effect, bool(child.get("bold")))
        elif child["type"] == "line_break":
            yield Run("\n")
        else:
            yield from _runs(child)


def _table(table: Node, page: int | None) -> list[Block]:
    grid = Grid()
    ends: dict[int, int] = {}  # by column, the row at which a cell that is merged down ends
    for row, cells in enumerate(table["rows"]):
        column = 0
        for cell in cells["cells"]:
            while ends.get(column, 0) > row:
                column += 1
            height, width = cell["row_span"], cell["col_span"]
            text = cell_text(_blocks(cell.get("content"), page))
            grid.put(row, column, text, is_bold=all_bold(_runs(cell)))
            grid.merge(row, column, height, width)
            ends |= dict.fromkeys(range(column, column + width), row + height)
            if cells.get("is_header"):
                grid.mark_if_labels(row, column)
            column += width
    return grid.table(page)


def _list(node: Node, page: int | None) -> Iterator[Block]:
    for item in node["items"]:
        yield from _blocks(item.get("content"), page)
        if item.get("nested"):
            yield from _list(item["nested"], page)


def _blocks(nodes: list[Node] | None, page: int | None) -> Iterator[Block]:
    for node in nodes or ():
        if node["type"] in ("paragraph", "heading"):
            yield from paragraph(_runs(node), page, node.get("level"))
        elif node["type"] == "table":
            yield from _table(node, page)
        elif node["type"] == "list":
            yield from _list(node, page)
        elif node.get("marker") == "comment":
            yield from (Block(f"Comment: {each.text}") for each in _blocks(node["content"], page))
        elif isinstance(node.get("content"), list):
            yield from _blocks(node["content"], page)


def _sections(content: bytes, kind: Literal["doc", "ppt"]) -> list[Node]:
    try:
        sections: list[Node] = office_oxide.Document.from_bytes(content, kind).to_ir()["sections"]
    except office_oxide.OfficeOxideError as error:
        raise ParseError("encrypted" if "encrypt" in str(error).lower() else "corrupt") from None
    return sections


def read(content: bytes) -> list[Block]:
    blocks: list[Block] = []
    with damage_as_corrupt():
        storage = olefile.OleFileIO(BytesIO(content))
        if storage.exists(ENCRYPTED_OFFICE.decode("utf-16-le")) or storage.exists(
            "EncryptedSummary"
        ):
            raise ParseError("encrypted")
        if storage.exists("WordDocument"):
            for section in _sections(with_direct_formatting(content), "doc"):
                margins = [each for name in MARGINS if (each := section.get(name))]
                nodes = [node for each in margins for node in each["content"]]
                blocks += margin_blocks(_blocks(nodes, None), None)
                blocks += _blocks(section["elements"], None)
        else:
            for page, slide in enumerate(_sections(content, "ppt"), 1):
                nodes = slide["elements"] + (slide.get("speaker_notes") or [])
                blocks += slide_blocks(list(_blocks(nodes, page)), page)
    return require_text(blocks)
