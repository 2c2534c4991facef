"""Reads the requests to forget that a model found in a message."""

from collections.abc import Iterator, Sequence

from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.validation.quotation import is_borrowed
from memhouse_extraction.window import Span, Window


def forget_nominations(
    entries: Sequence[object], window: Window
) -> Iterator[tuple[Span, list[OwnStatement]]]:
    """Each request's span, and the known statements that the model says it means.

    Only a person's own words in the anchor count: never a document's, nor a quotation's.
    """
    anchor = window.anchor
    if not anchor.is_from_a_person:
        return
    earlier = [each for each in window.known if each.order < (anchor.at, anchor.id)]
    for entry in entries:
        match entry:
            case {"span": str(words), "known_ids": list(aliases)} if words.strip():
                start = anchor.text.find(words.strip())
                if start >= 0 and not is_borrowed(anchor.text, start):
                    span = start, start + len(words.strip())
                    yield span, [each for each in earlier if each.alias in aliases]
