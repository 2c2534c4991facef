"""Finds the parts of a message that tell something, without its questions and requests."""

import re
from collections.abc import Iterator

from memhouse_extraction.changes.rules.terms import pattern
from memhouse_extraction.window import Span

MAX_LENGTH = 240  # of a passage: it may be kept as a statement
MAX_JOINED = 140  # short sentences are read together: "New number! 555-0187."

_ASKING = (
    r"(?:(?:how|what|where|which|who|why)(?:['’]?s)?\b(?! an? )|any (?!more|longer)\w"
    r"|(?:can|could|would|will|should|do|does|did|is|are) (?:i|you|u|we|it|that|this|there)\b)"
)
_TASK = (
    r"(?:(?:please|pl[sz]) )?(?:help|write|draft|suggest|recommend|explain|recalc\w*|update|fix"
    r"|plan|pick|list|need|(?:give|make|tell|show|find) me)\b"
)
_QUESTION = re.compile(rf"(?:^|,? (?:so|and|but) |, ){_ASKING}", re.IGNORECASE)
_REQUEST = re.compile(rf"(?:^|, ){_TASK}", re.IGNORECASE)
_STANDING = pattern("from now on|going forward|always|never")


def passages(text: str) -> Iterator[Span]:
    """Each is a sentence, or a few short ones that follow each other."""
    joined: Span | None = None
    for start, end in _telling_parts(text):
        follows = joined and not re.search(r"[\w\n]", text[joined[1] : start])
        if joined and follows and end - joined[0] <= MAX_JOINED:
            joined = joined[0], end
            continue
        if joined:
            yield joined
        joined = start, end
    if joined:
        yield joined


def _telling_parts(text: str) -> Iterator[Span]:
    # Importing `local` loads all its rules, which a deployment with a language model never needs.
    from memhouse_extraction.local.sentences import own_sentences

    for sentence in own_sentences(text):
        words = sentence.text
        request = None if _STANDING.search(words) else _REQUEST.search(words)
        cuts = [each.start() for each in (_QUESTION.search(words), request) if each]
        if sentence.asks and not cuts:
            cuts = [max(words.rfind(", "), 0)]
        if 0 < (length := min(cuts, default=len(words))) <= MAX_LENGTH:
            yield sentence.start, sentence.start + length
