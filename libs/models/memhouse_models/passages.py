"""Cuts a text into passages that an embedder can read whole."""

import re

PASSAGE_CHARS = 800


def passages_of(text: str, chars: int = PASSAGE_CHARS) -> list[str]:
    """Cut after a sentence in the second half of a passage, else at a space, else anywhere."""
    rest, half = chars - 1, chars // 2
    cuts = (
        rf".{{0,{rest}}}\Z|.{{{half},{rest}}}(?<=[.!?。\n])(?=\s)|.{{0,{rest}}}(?=\s)|.{{{rest}}}"
    )
    return [passage.rstrip() for passage in re.findall(rf"\S(?:{cuts})", text, re.DOTALL)]
