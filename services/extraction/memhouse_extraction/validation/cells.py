"""Reads the yes or no that a table, or a line such as "Pets: no", gives for a statement."""

import regex

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.clauses import sentences
from memhouse_extraction.validation.words import Word

_ANSWERS = {"yes": True, "no": False, "none": False}
_FIELD = regex.compile(r"(?i)(?<=\w: )(?:yes|no|none)\.?[ \t]*(?:\n|$)")


def cell_answer(claim: Claim) -> bool | None:
    """The answer in the row and column that the statement names, if that is all the cell holds."""
    text = claim.source.turn.text
    answers = []
    header: dict[int, list[Word]] = {}
    for line in sentences(claim.source.words):
        cells = _cells(line, text)
        if len(cells) < 2:
            header = {}
            if _FIELD.match(text, line[-1].start) and _names(line[:-1], claim):
                answers.append(_ANSWERS.get(line[-1].text))
        elif not header:
            header = cells
        elif _names(cells[first := min(cells)], claim):
            answers += [
                _ANSWERS.get(cell[0].text) if len(cell) == 1 else None
                for column, cell in cells.items()
                if column != first and _names(header.get(column, []), claim)
            ]
    return answers[0] if len(set(answers)) == 1 else None


def _cells(line: list[Word], text: str) -> dict[int, list[Word]]:
    cells: dict[int, list[Word]] = {}
    column, last = 0, text.rfind("\n", 0, line[0].start) + 1
    for word in line:
        column += text.count("|", last, word.start)
        last = word.start
        cells.setdefault(column, []).append(word)
    return cells


def _names(label: list[Word], claim: Claim) -> bool:
    weighty = [word for word in label if word.weight]
    return bool(weighty) and claim.used.issuperset(weighty)
