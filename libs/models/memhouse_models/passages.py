"""Cuts a text into passages that an embedder can read whole."""

import re
from collections.abc import Iterator

PASSAGE_CHARS = 800


def passage_spans(text: str, chars: int = PASSAGE_CHARS) -> Iterator[tuple[int, int]]:
    """Cut after a sentence in the second half of a passage, else at a space, else anywhere."""
    rest, half = chars - 1, chars // 2
    cuts = (
        rf".{{0,{rest}}}\Z|.{{{half},{rest}}}(?<=[.!?。\n])(?=\s)|.{{0,{rest}}}(?=\s)|.{{{rest}}}"
    )
    for passage in re.finditer(rf"\S(?:{cuts})", text, re.DOTALL):
        yield passage.start(), passage.start() + len(passage[0].rstrip())


def passages_of(text: str, chars: int = PASSAGE_CHARS) -> list[str]:
    return [text[start:end] for start, end in passage_spans(text, chars)]
