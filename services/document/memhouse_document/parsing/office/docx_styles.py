"""Resolves the formatting and the list numbers that Word's text inherits from its styles."""

import re
from xml.etree.ElementTree import Element

from memhouse_document.parsing.office.numbering import count_item, numeral
from memhouse_document.parsing.office.package import attribute, is_on
from memhouse_document.parsing.office.runs import SHIFTS, Run, effect_of

NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
NUMERALS |= {"decimalZero": "01"}
MARK_CHARS = 6  # longer text that is moved off the line is only being aligned

Properties = dict[str, Element]


class Styles:
    """The styles of a document."""

    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId"): style for style in root.findall("style")}
        self._resolved: dict[tuple[str, str], Properties] = {}

    def _inherited(self, name: str, path: str) -> Properties:
        if (name, path) not in self._resolved:
            self._resolved[name, path] = {}  # ends a cycle of styles
            if (style := self._styles.get(name)) is not None:
                base = self._inherited(attribute(style, "basedOn"), path)
                self._resolved[name, path] = base | {e.tag: e for e in style.findall(path)}
        return self._resolved[name, path]

    def of_paragraph(self, paragraph: Element, path: str = "pPr/*") -> Properties:
        inherited = self._inherited(attribute(paragraph, "pPr/pStyle"), path)
        return inherited | {each.tag: each for each in paragraph.findall(path)}

    def heading_level(self, paragraph: Element) -> int | None:
        style = attribute(paragraph, "pPr/pStyle")
        name = attribute(self._styles.get(style), "name", default=style).lower()
        if named := re.fullmatch(r"title|heading ?(\d)", name):
            return int(named[1] or 0)
        outline = self.of_paragraph(paragraph).get("outlineLvl")
        level = 9 if outline is None else int(outline.get("val", 9))
        return level + 1 if level < 9 else None

    def run(self, text: str, run: Element, paragraph_style: str) -> Run:
        found = (
            self._inherited(paragraph_style, "rPr/*")
            | self._inherited(attribute(run, "rPr/rStyle"), "rPr/*")
            | {each.tag: each for each in run.findall("rPr/*")}
        )
        shift: float = SHIFTS.get(attribute(found.get("vertAlign"), "."), 0)
        if not shift and "position" in found and len(text) <= MARK_CHARS:
            half_points = float(found["position"].get("val", "0").rstrip("ptcmin"))
            shift = half_points if abs(half_points) >= 3 else 0
        is_removed = any(is_on(found.get(name)) for name in ("strike", "dstrike", "vanish"))
        return Run(text, effect_of(shift, is_removed=is_removed), is_on(found.get("b")))


class Lists:
    """Numbers the paragraphs of lists, in the order in which it is asked."""

    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {each.get("numId"): each for each in root.findall("num")}
        definitions = root.findall("abstractNum")
        by_style = {attribute(each, "styleLink"): each for each in definitions}
        self._definitions = {
            each.get("abstractNumId"): by_style.get(attribute(each, "numStyleLink") or "-", each)
            for each in definitions
        }
        self._counts: dict[Element | None, dict[int, int]] = {}
        self._started: set[tuple[Element, int]] = set()

    def label(self, paragraph: Element) -> str:
        found = self._styles.of_paragraph(paragraph, "pPr/numPr/*")
        instance = self._lists.get(attribute(found.get("numId"), "."))
        if instance is None:
            return ""
        definition = self._definitions.get(attribute(instance, "abstractNumId"))
        own = [] if definition is None else definition.findall("lvl")
        levels = {int(e.get("ilvl", 0)): e for e in own + instance.findall("lvlOverride/lvl")}
        level = int(attribute(found.get("ilvl"), ".", default="0"))
        counts = self._counts.setdefault(definition, {})
        restart = attribute(instance, f"lvlOverride[@ilvl='{level}']/startOverride")
        if restart and (instance, level) not in self._started:
            self._started.add((instance, level))
            counts[level] = int(restart) - 1
        numbers = count_item(
            counts, level, lambda at: int(attribute(levels.get(at), "start", default="1"))
        )
        if level not in levels or attribute(levels[level], "numFmt") == "bullet":
            return ""
        label, is_legal = attribute(levels[level], "lvlText"), is_on(levels[level].find("isLgl"))
        for at, number in enumerate(numbers):
            kind = attribute(levels.get(at), "numFmt")
            text = numeral(number, "1" if is_legal else NUMERALS.get(kind, "1"))
            label = label.replace(f"%{at + 1}", "" if kind == "none" else text)
        return label
