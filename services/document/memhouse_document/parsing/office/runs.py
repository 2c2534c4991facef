"""Joins a paragraph's runs of formatted text into plain text."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from memhouse_document.parsing.blocks import Block, clean
from memhouse_document.parsing.errors import ParseError
from memhouse_document.parsing.superscripts import subscript, superscript

NOT_CALCULATED = "(not calculated)"  # follows a formula that has no stored result
SHIFTS = {"superscript": 1, "subscript": -1}  # for `effect_of`, by Office's names
# The Symbol font's signs that belong to a number, by their code in that font.
SYMBOLS = {0x2D: "−", 0x6D: "µ", 0x57: "Ω", 0xA3: "≤", 0xB0: "°", 0xB1: "±", 0xB3: "≥", 0xB4: "×"}
SYMBOLS |= {0xB8: "÷", 0xB9: "≠", 0xBB: "≈", 0xD7: "·", 0x44: "Δ", 0x61: "α", 0x62: "β", 0x70: "π"}


class Effect(Enum):
    """The formatting that changes what a run says."""

    NONE = auto()
    RAISED = auto()
    LOWERED = auto()
    REMOVED = auto()  # struck out, deleted or hidden


class Run(NamedTuple):
    """A stretch of text with one format."""

    text: str
    effect: Effect = Effect.NONE
    is_bold: bool = False


def effect_of(shift: float, *, is_removed: object = False) -> Effect:
    """`shift` is positive above the line, and negative below it."""
    if is_removed:
        return Effect.REMOVED
    return Effect.RAISED if shift > 0 else Effect.LOWERED if shift < 0 else Effect.NONE


def note_mark(label: object) -> Run:
    """Not a superscript, which would read as a power, and would join one: 10³ and ¹."""
    return Run(f"[{label}]")


def text_of(runs: Iterable[Run]) -> str:
    kept = (run for run in runs if run.text and run.effect is not Effect.REMOVED)
    parts = []
    for effect, group in groupby(kept, lambda run: run.effect):
        text = "".join(run.text for run in group)
        if effect is not Effect.NONE:
            text = superscript(text) if effect is Effect.RAISED else subscript(text)
        parts.append(text)
    return "".join(parts)


def all_bold(runs: Iterable[Run]) -> bool:
    return {run.is_bold for run in runs if run.text.strip() and run.effect is Effect.NONE} == {True}


def paragraph(
    runs: Iterable[Run], page: int | None = None, level: int | None = None, label: str = ""
) -> list[Block]:
    """One block, or none if there is no text. `label` is a list item's or a note's number."""
    text = clean(text_of(runs).strip())
    return [Block(f"{label} {text}".lstrip(), page, level)] if text else []


def slide_blocks(blocks: list[Block], page: int) -> list[Block]:
    """The title comes first. An empty one keeps a slide from under the title of the one before."""
    titles = [block for block in blocks if block.level is not None] or [Block("", page, level=1)]
    return titles + [block for block in blocks if block.level is None] if blocks else []


def require_text(blocks: list[Block]) -> list[Block]:
    if not blocks:
        raise ParseError("no_text_layer")
    return blocks


def symbol_font(code: int, font: str) -> str:
    """A sign that is not known becomes a space, which keeps the digits around it apart."""
    character = chr(code & 0xFF)
    if font != "Symbol":
        return " "
    is_shared = character.isascii() and not character.isalpha()
    return SYMBOLS.get(code & 0xFF, character if is_shared else " ")


def note_blocks(label: object, blocks: list[Block]) -> list[Block]:
    """A note's text, led by the mark that refers to it."""
    marked = [replace(each, text=f"{note_mark(label).text} {each.text}") for each in blocks[:1]]
    return marked + blocks[1:]


def cell_text(blocks: Iterable[Block]) -> str:
    """A cell's paragraphs, and any table inside it without the signs that part columns."""
    return "\n".join(
        block.text.replace(" | ", ", ").replace("\n", "; ") if block.is_table else block.text
        for block in blocks
    )


def margin_blocks(blocks: Iterable[Block], page: int | None) -> list[Block]:
    """The text of page headers and footers, once each, and without bare page numbers."""
    texts = dict.fromkeys(block.text for block in blocks)
    return [Block(text, page) for text in texts if not text.isdigit()]
