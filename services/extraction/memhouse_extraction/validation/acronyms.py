"""Matches words that a statement spells out with their initials in the source: HR, nyc, wfh."""

from collections.abc import Iterator

from memhouse_extraction.validation.languages.language import Role
from memhouse_extraction.validation.words import Word

_LENGTHS = range(2, 6)


def spelled_out(stated: list[Word], said: list[Word], text: str) -> Iterator[tuple[Word, Word]]:
    """Each of the `stated` words that is part of an acronym in `text`, with that acronym."""
    initials = "".join(word.text[0] for word in stated)
    keys = {word.key for word in stated}
    for short in said:
        length = len(short.text)
        if length not in _LENGTHS or short.role is not Role.CONTENT or short.key in keys:
            continue
        start = initials.find(short.text)
        if start < 0 or not short.english:
            continue
        run = stated[start : start + length]
        # Anything else in lower case is a word, whose letters match by chance.
        unspeakable = length > 2 and set(short.text).isdisjoint("aeiou")
        marked = text[short.start : short.end].isupper() or unspeakable
        if marked and run[0].weight and run[-1].weight and run[0].clause == run[-1].clause:
            yield from ((word, short) for word in run)
