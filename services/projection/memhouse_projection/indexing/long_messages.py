"""Bounds what one message adds to the indexes. A pasted log can have over a thousand passages."""

import re
from collections import Counter
from collections.abc import Sequence

from memhouse_projection.language.terms import terms_of

MAX_FULL_PASSAGES = 48  # these get a vector, and a posting for every term
# The other passages get postings only for terms that are new to the message, up to these limits.
MAX_EXTRA_WORDS = 20_000
MAX_EXTRA_NUMBERS = 2000  # terms with a digit, such as ids and times

_WORD = re.compile(r"\b[^\W\d_]{3,}\b")
_NUMBER = re.compile(r"[\da-f]*\d[\da-f]*")


def full_passages(passages: Sequence[str]) -> list[int]:
    """The positions of the first, the last, and those whose words are rarest in the message."""
    if len(passages) <= MAX_FULL_PASSAGES:
        return list(range(len(passages)))
    words = [set(_WORD.findall(passage.lower())) for passage in passages]
    counts = Counter(word for each in words for word in each)
    last = len(passages) - 1
    inner = sorted(range(1, last), key=lambda at: -sum(1 / counts[word] for word in words[at]))
    return sorted([0, last, *inner[: MAX_FULL_PASSAGES - 2]])


def passage_terms(passages: Sequence[str]) -> list[tuple[Counter[str], int]]:
    """Like `terms_of` for each passage, within the limits."""
    found = list(map(terms_of, passages))
    if len(passages) <= MAX_FULL_PASSAGES:
        return found
    full = set(full_passages(passages))
    indexed = {term for at in full for term in found[at][0]}
    first_seen: dict[str, int] = {}
    for at, (terms, _) in enumerate(found):
        for term in terms:
            if term not in indexed:
                first_seen.setdefault(term, at)
    shapes = {term: _NUMBER.sub("0", term) for term in first_seen if _NUMBER.search(term)}
    words = [term for term in first_seen if term not in shapes]
    # ERR-4711 is worth more than one of ten thousand request ids that all look alike.
    counts = Counter(shapes.values())
    numbers = sorted(shapes, key=lambda term: counts[shapes[term]])
    kept = [(t if at in full else Counter[str](), length) for at, (t, length) in enumerate(found)]
    for term in words[:MAX_EXTRA_WORDS] + numbers[:MAX_EXTRA_NUMBERS]:
        kept[first_seen[term]][0][term] = 1
    return kept
