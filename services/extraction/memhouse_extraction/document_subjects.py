"""Finds the people whom a section of a document names, who may be its statements' subjects.

An Account may have thousands of end users. Only those who share a name with the text are read, and
a prompt has nothing of them but the text's own words.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from uuid import UUID

import regex

from memhouse_extraction.validation.mentions import Mention, mentions
from memhouse_extraction.validation.words import SPACED_LETTER, UNSPACED
from memhouse_extraction.window import NamedPeer, Peer
from memhouse_store.combining_marks import limit_combining_marks
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MAX_SUBJECTS = 20

SELECT_PEERS = Query(
    Peer,
    """
    SELECT id, key, name, true AS is_agent FROM ingest.published_peers WHERE kind = 'agent'
    UNION ALL
    SELECT person.*, false FROM (
        SELECT :owner_id ::uuid UNION SELECT ingest.people_named(:words)) wanted (id), LATERAL (
        SELECT id, key, name FROM ingest.published_peers
        WHERE id = wanted.id AND kind = 'person' LIMIT 1) person
    """,
)

_WORD = rf"{SPACED_LETTER}++"
# "Jean-Luc", "O'Brien" and "Dr." are each one word of a name.
_SPACED_NAME = regex.compile(
    rf"(?V1)(?!\p{{Ll}})(?<!{SPACED_LETTER}){_WORD}(?:['’-]{_WORD}){{0,3}}\.?"
)
_BREAK = regex.compile(r"['’.-]|$")
# Without spaces, a name may start anywhere. A long one is in Katakana or Thai.
_UNSPACED_NAME = regex.compile(rf"[\p{{Katakana}}ー\p{{Thai}}]{{6,10}}|[{UNSPACED}]{{2,5}}")
_ACCENT = regex.compile("[\u0300-\u036f]")
_SURNAME = regex.compile(r" \p{Lu}\p{Ll}")


def _fold(word: str) -> str:
    """As `ingest.name_part` spells a word of a name."""
    if not word.isascii():
        decomposed = unicodedata.normalize("NFKD", limit_combining_marks(word))
        word = unicodedata.normalize("NFC", _ACCENT.sub("", decomposed))
    return word.lower()


def _name_words(text: str) -> set[str]:
    """All that may be a word of somebody's name."""
    words = set()
    for found in set(_SPACED_NAME.findall(text)):
        words |= {found[: end.start()] for end in _BREAK.finditer(found)}
    for found in set(_UNSPACED_NAME.findall(text, overlapped=True)):
        words |= {found[:length] for length in range(2, len(found) + 1)}
    return set(map(_fold, words))


def _has_another_surname(mention: Mention, section: str) -> bool:
    """ "Tom Baker" is not Tom Reyes."""
    is_whole = section[mention.start : mention.end].lower().endswith(_last_word(mention.peer))
    return not is_whole and _SURNAME.match(section, mention.end) is not None


def _last_word(peer: Peer) -> str:
    return (peer.name or "").lower().rpartition(" ")[2]


class PeerDirectory:
    """The people whom some texts may name, and the keys of the Account's agents."""

    def __init__(self, peers: Iterable[Peer], owner_id: UUID | None) -> None:
        peers = list(peers)
        self._is_private = owner_id is not None
        self._people = {peer: _fold(peer.name or "").split() for peer in peers if not peer.is_agent}
        self.agent_keys = frozenset(peer.key for peer in peers if peer.is_agent)

    @classmethod
    async def read(cls, uow: UnitOfWork, owner_id: UUID | None, text: str) -> "PeerDirectory":
        """For a private document, load only its owner, so that it reveals no other person."""
        words = [] if owner_id else list(_name_words(text))
        return cls(await uow.rows(SELECT_PEERS, owner_id=owner_id, words=words), owner_id)

    def named_in(self, section: str) -> tuple[Peer, ...]:
        """The people whom the text names, in its order. A name that several have names nobody."""
        if self._is_private:  # its owner's name counts in lower case too
            owners = (
                (each, replace(each, name=(each.name or "").lower())) for each in self._people
            )
            return tuple(o for o, lower in owners if mentions(section, [lower], inflected=False))
        words = _name_words(section) if self._people else set()
        people = [peer for peer, parts in self._people.items() if not words.isdisjoint(parts)]
        # Of namesakes, `mentions` takes the earlier, so only a clear mention is found both ways.
        clear = set(mentions(section, reversed(people), inflected=False))
        aliases: dict[Peer, str] = {}
        for each in mentions(section, people, inflected=False):
            if each in clear and not _has_another_surname(each, section):
                written, key = section[each.start : each.end], each.peer.key
                aliases.setdefault(each.peer, key if key in written.lower().split() else written)
        return tuple(NamedPeer(p.id, p.key, p.name, alias=aliases[p]) for p in aliases)[
            :MAX_SUBJECTS
        ]
