"""Reads an Excel workbook (.xlsx), a row at a time, with each cell as it is shown."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache, reduce
from typing import NamedTuple
from xml.etree.ElementTree import Element

from memhouse_document.parsing.blocks import Block
from memhouse_document.parsing.office.date_formats import EPOCH
from memhouse_document.parsing.office.grid import Grid
from memhouse_document.parsing.office.number_formats import BUILT_IN, shown_number, shown_text
from memhouse_document.parsing.office.package import Package, attribute, damage_as_corrupt, is_on
from memhouse_document.parsing.office.runs import (
    NOT_CALCULATED,
    SHIFTS,
    Effect,
    Run,
    effect_of,
    text_of,
)
from memhouse_document.parsing.office.sheet_layout import sheet_blocks

ESCAPE = re.compile("_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_")
FORMULA_RESULT = re.compile(rb"</(?:\w+:)?f>\s*<(?:\w+:)?v>(?!0?<)")  # other than 0

RichText = list[tuple[str, Effect | None]]  # a run with no font of its own has the cell's


class _Style(NamedTuple):
    """What matters of a cell's format."""

    code: str = "General"
    effect: Effect = Effect.NONE
    is_bold: bool = False


def _effect(font: Element) -> Effect:
    shift = SHIFTS.get(attribute(font, "vertAlign"), 0)
    return effect_of(shift, is_removed=is_on(font.find("strike")))


def _styles(root: Element) -> Iterator[_Style]:
    codes = BUILT_IN | {
        int(each.attrib["numFmtId"]): each.get("formatCode", "")
        for each in root.iterfind("numFmts/numFmt")
    }
    fonts = dict(enumerate(root.iterfind("fonts/*")))
    for style in root.iterfind("cellXfs/xf"):
        font = fonts.get(int(style.get("fontId", 0)), Element("font"))
        code = codes.get(int(style.get("numFmtId", 0)), "General")
        yield _Style(code, _effect(font), is_on(font.find("b")))


def _rich_text(string: Element) -> RichText:
    runs = [(run.findtext("t"), run.find("rPr")) for run in (string, *string.findall("r"))]
    return [
        (ESCAPE.sub(lambda code: chr(int(code[1], 16)), text), None if f is None else _effect(f))
        for text, f in runs
        if text
    ]


@lru_cache(maxsize=2**14)
def _column(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - 64, letters.upper(), 0) - 1


def _corners(area: str) -> tuple[int, int, int, int]:
    """The first row and column of a range such as B2:D9, and the last."""
    cells = re.findall(r"([A-Za-z]*)\$?(\d+)", area) or [("A", "1")]
    (left, top), (right, bottom) = cells[0], cells[-1]
    return int(top) - 1, _column(left), int(bottom) - 1, _column(right)


class _Workbook:
    """What the sheets of a workbook share."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._part = package.main_part("xl/workbook.xml")
        self._root = package.root(self._part)
        self._from_1904 = attribute(self._root, "workbookPr", "date1904") in ("1", "true")
        self._styles = dict(enumerate(_styles(package.linked_root(self._part, "styles"))))
        self._is_stale = self._has_only_placeholders()
        self._strings: list[RichText] = []
        for part in package.linked(self._part, "sharedStrings"):
            for element in package.stream(part):
                if element.tag == "si":
                    self._strings.append(_rich_text(element))
                    element.clear()

    def _has_only_placeholders(self) -> bool:
        """A program that cannot calculate stores 0 for every result, and asks Excel to do it."""
        if attribute(self._root, "calcPr", "fullCalcOnLoad") not in ("1", "true"):
            return False
        sheets = map(self._package.read, self._package.linked(self._part, "worksheet"))
        return not any(map(FORMULA_RESULT.search, sheets))

    def _value(self, cell: Element, code: str) -> str:
        kind, value, formula = cell.get("t", "n"), cell.findtext("v"), cell.find("f")
        is_missing = value is None or (not value and kind != "str")
        if formula is not None and (is_missing or (self._is_stale and value == "0")):
            return f"={formula.text} {NOT_CALCULATED}" if formula.text else NOT_CALCULATED
        if not value or kind in ("str", "e"):
            return value or ""
        if kind == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        if kind == "d":
            if not value[:4].isdigit():
                return value
            since = datetime.fromisoformat(value).replace(tzinfo=None) - EPOCH
            return value if code == "General" else shown_number(since / timedelta(days=1), code)
        if code == "General" and value.isdigit():  # a long identifier keeps every digit
            return value
        return shown_number(float(value), code, from_1904=self._from_1904)

    def _text(self, cell: Element, style: _Style) -> str:
        if cell.get("t") == "s" and (index := cell.findtext("v")):
            runs = self._strings[int(index)]
        elif (inline := cell.find("is")) is not None:
            runs = _rich_text(inline)
        else:
            value = self._value(cell, style.code)
            return value if style.effect is Effect.NONE else text_of([Run(value, style.effect)])
        text = text_of(Run(text, effect or style.effect) for text, effect in runs)
        return text and shown_text(text, style.code)

    def _grid(self, part: str) -> Grid:
        grid, row, plain = Grid(), -1, _Style()
        for element in self._package.stream(part):
            if element.tag == "row":
                row, column = int(element.get("r", row + 2)) - 1, -1
                for cell in element.findall("c"):
                    letters = cell.get("r", "").rstrip("0123456789")
                    column = _column(letters) if letters else column + 1
                    if len(cell):
                        style = self._styles.get(int(cell.get("s", 0)), plain)
                        grid.put(row, column, self._text(cell, style), is_bold=style.is_bold)
                element.clear()
            elif element.tag == "mergeCell":
                top, left, bottom, right = _corners(element.attrib["ref"])
                grid.merge(top, left, bottom - top + 1, right - left + 1)
            elif element.tag == "autoFilter" and "ref" in element.attrib:
                top, left, _, _ = _corners(element.attrib["ref"])
                grid.mark_if_labels(top, left)
        for table in map(self._package.root, self._package.linked(part, "table")):
            if table.get("headerRowCount") != "0":
                grid.marked.add(_corners(table.attrib["ref"])[:2])
        return grid

    def blocks(self) -> Iterator[Block]:
        links = self._package.links(self._part)
        for sheet in self._root.iterfind("sheets/sheet"):
            link = links.get(sheet.get("r:id", ""))
            if link and link.kind == "worksheet":
                yield from sheet_blocks(sheet.get("name", ""), self._grid(link.part))


def read(content: bytes) -> list[Block]:
    with damage_as_corrupt():
        return list(_Workbook(Package(content)).blocks())
