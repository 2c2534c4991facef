"""Candidates among the items that no refresh has indexed yet, found by a substring scan."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.items import EntryType, entry_type_of
from memhouse_projection.search.query_words import QueryWord

_IDENTIFIER_NUMBER = re.compile(r"(?<=[a-z])\d+")


class UnindexedItem(NamedTuple):
    """An item that is not in the keyword index yet, and may have one of the query's words."""

    id: UUID
    type: int
    text: str
    role: str | None
    kind: str | None
    unindexed_count: int  # how many items were scanned, whether or not they matched

    @property
    def entry_type(self) -> EntryType:
        return entry_type_of(self.type, self.role, self.kind)


def fragments_of(words: Sequence[QueryWord]) -> set[str]:
    """The substrings to scan for. A folded text that has one of the words has one of these.

    A stem loses its last letter, which the stemmer may have changed, as in "happi". An identifier
    also gives its number, because a text may spell inv2041 as INV-2041.
    """
    fragments = set()
    for word in (word for word in words if not word.is_pattern):
        stems = {term.rpartition(" ")[2] for term in word.terms}
        prefixes = {stem[:-1] if len(stem) > 3 and stem.isalpha() else stem for stem in stems}
        fragments |= prefixes
        if not word.text.startswith(tuple(prefixes)):
            fragments.add(word.text)
        fragments.update(_IDENTIFIER_NUMBER.findall(word.text)[:1])
    return fragments
