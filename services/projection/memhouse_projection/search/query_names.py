"""Looks up the people and the aliases that a query names, among those its reader may know."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.language.folding import folded
from memhouse_projection.language.names import MAX_NAME_WORDS
from memhouse_projection.language.terms import (
    content_words,
    lower_case_words_of,
    unspaced_runs_of,
    words_of,
)
from memhouse_projection.search.query_words import MAX_QUERY_WORDS

UNSPACED_NAME_CHARS = (2, 3, 4)
_PUNCTUATION = "\"'()?!,.;:@"


class NameMatch(NamedTuple):
    """A name stands for a Peer, or for another name."""

    name: str
    alias: str | None
    peer_id: UUID | None  # set if `alias` is not


@dataclass(frozen=True, slots=True)
class KnownNames:
    """What the names in a query stand for. The keys are folded."""

    people: dict[str, set[UUID]] = field(default_factory=dict)
    aliases: dict[str, set[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, matches: Iterable[NameMatch], of_aliases: Iterable[NameMatch]) -> "KnownNames":
        """Follow one more link: an alias may be a Peer's name, or have its own alias."""
        first, second = _by_name(matches), _by_name(of_aliases)
        for name, aliases in first.aliases.items():
            for alias in list(aliases):
                aliases |= second.aliases.get(alias, set()) - {name}
                if peer_ids := second.people.get(alias):
                    first.people.setdefault(name, set()).update(peer_ids)
        return first


def _by_name(matches: Iterable[NameMatch]) -> KnownNames:
    found = KnownNames()
    for match in matches:
        if match.peer_id:
            found.people.setdefault(folded(match.name), set()).add(match.peer_id)
        elif match.alias is not None:
            found.aliases.setdefault(match.name, set()).add(match.alias)
    return found


def possible_names(query: str) -> dict[str, object]:
    """The words that may name a Peer, and the phrases that may have an alias, for SQL."""
    plain = folded(query)
    words = words_of(plain)[:MAX_QUERY_WORDS]
    phrases = {
        " ".join(words[at : at + size])
        for at in range(len(words))
        for size in range(1, MAX_NAME_WORDS + 1)
    }
    keys = [word.strip(_PUNCTUATION).removesuffix("'s") for word in query.split()[:MAX_QUERY_WORDS]]
    unspaced = [
        "".join(run[at : at + size])
        for run in unspaced_runs_of(plain[:MAX_QUERY_WORDS])
        for at in range(len(run) - 1)
        for size in UNSPACED_NAME_CHARS
    ]
    return {
        "name_words": [*{*content_words(query, words), *content_words(query, keys), *unspaced}],
        "name_phrases": "\n".join(phrases),  # a long list is slow to send
        # Many surnames are also ordinary words, so one in lower case is not taken for a name.
        "lower_case": lower_case_words_of(query)[:MAX_QUERY_WORDS],
    }
