"""Sets a superscript or a fraction apart from its number, since NFKD would turn 10³ into 103."""

import re

_RAISED = "⁰¹²³⁴-⁹"
_MARKS = f"{_RAISED}₀-₉¼-¾⅐-⅟①-⒛"
_LETTER = "[A-Za-zÀ-ɏͰ-ԯ]"
# After a word, a raised digit is a footnote's mark. In km² and CO₂ it is a part of the word.
_JOINS = (f"([0-9])([{_MARKS}])", f"([{_MARKS}])([0-9])", f"({_LETTER}{{3}})([{_RAISED}])")
_ANY_MARK = re.compile(f"[{_MARKS}]")


def separate_number_marks(text: str) -> str:
    if _ANY_MARK.search(text):
        for join in _JOINS:
            text = re.sub(join, r"\1 \2", text)
    return text
