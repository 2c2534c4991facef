"""Cuts a text into passages that an embedder can read whole."""

import re
from collections.abc import Iterator

PASSAGE_CHARS = 800

_SENTENCE_END = r"(?<=[.!?。\n])(?=\s)"
_ANY_SENTENCE_END = rf"(?:{_SENTENCE_END}|(?<=[。！？]))"  # Chinese and Japanese have no spaces


def _spans(text: str, chars: int, sentence_end: str) -> Iterator[tuple[int, int]]:
    """Cut after a sentence in the second half of a passage, else at a space, else anywhere."""
    rest, half = chars - 1, chars // 2
    cuts = rf".{{0,{rest}}}\Z|.{{{half},{rest}}}{sentence_end}|.{{0,{rest}}}(?=\s)|.{{{rest}}}"
    for passage in re.finditer(rf"\S(?:{cuts})", text, re.DOTALL):
        yield passage.start(), passage.start() + len(passage[0].rstrip())


def passages_of(text: str, chars: int = PASSAGE_CHARS) -> list[str]:
    """Documents are chunked with this, and stored offsets rest on that, so it cannot change."""
    return [text[start:end] for start, end in _spans(text, chars, _SENTENCE_END)]


def search_passage_spans(text: str) -> Iterator[tuple[int, int]]:
    """The passages by which a text is indexed, and which a search returns."""
    return _spans(text, PASSAGE_CHARS, _ANY_SENTENCE_END)


def search_passages(text: str) -> list[str]:
    return [text[start:end] for start, end in search_passage_spans(text)] or [text]
