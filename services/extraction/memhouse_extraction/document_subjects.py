"""Finds the people whom a section of a document names, who may be its statements' subjects."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

import regex

from memhouse_extraction.window import Peer
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MAX_SUBJECTS = 20

SELECT_PEERS = Query(
    Peer,
    """
    SELECT id, key, name, kind = 'agent' AS is_agent FROM ingest.published_peers
    WHERE kind = 'agent' OR id = coalesce(:owner_id, id)
""",
)

# In a script without spaces, each character stands for a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
_WORD = regex.compile(rf"{_UNSPACED}|[[\p{{L}}\p{{M}}]--{_UNSPACED}]{{2,}}", regex.V1)


def _words(name: str) -> list[str]:
    return list(_WORD.findall(name.casefold()))


class PeerDirectory:
    """An Account's people, indexed by the words of their names, and the keys of its agents."""

    def __init__(self, peers: Iterable[Peer]) -> None:
        self._by_word: dict[str, list[Peer]] = defaultdict(list)
        agents = set()
        for peer in peers:
            if peer.is_agent:
                agents.add(peer.key)
                continue
            for word in _words(peer.name or "")[:2]:  # a title may come first
                self._by_word[word].append(peer)
        self.agent_keys = frozenset(agents)

    @classmethod
    async def read(cls, uow: UnitOfWork, owner_id: UUID | None) -> "PeerDirectory":
        """For a private document, load only its owner, so that it reveals no other person."""
        return cls(await uow.rows(SELECT_PEERS, owner_id=owner_id))

    def named_in(self, section: str) -> tuple[Peer, ...]:
        """The people whom the text may name: full matches first, then partial ones."""
        present = set(_words(section))
        ranked = {}
        for peer in {peer for word in present for peer in self._by_word.get(word, ())}:
            parts = _words(peer.name or "")
            found = [part for part in parts if part in present]
            if len("".join(found)) > 1 or found == parts:
                ranked[peer] = (found != parts, -len(found), peer.key)
        return tuple(sorted(ranked, key=ranked.__getitem__)[:MAX_SUBJECTS])
