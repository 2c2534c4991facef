"""Looks up the people and the aliases that a query names, as far as its reader may know them."""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from sqlalchemy import text

from memhouse_projection.language.folding import folded
from memhouse_projection.language.names import MAX_NAME_WORDS
from memhouse_projection.language.terms import content_words, unspaced_runs_of, words_of
from memhouse_projection.search.query_words import MOST_WORDS
from memhouse_projection.search.search_view import admitted
from memhouse_rpc.read_access import ReadAccess
from memhouse_store.unit_of_work import UnitOfWork

MOST_BEARERS = 20  # of one name
UNSPACED_NAME_CHARS = (2, 3, 4)
_AROUND_A_KEY = "\"'()?!,.;:@"

# An alias holds for items of every type, whichever type gave it.
_ALIASES = f"""
    SELECT name, alias, peer_id FROM unnest(:phrases ::text[]) AS p (phrase), LATERAL (
        SELECT name, alias, peer_id FROM (
            SELECT name, alias, peer_id, array_agg(item_id) AS ids, array_agg(type) AS types
            FROM projection.aliases WHERE scope_id = ANY (:scopes) AND name = phrase
            GROUP BY 1, 2, 3 ORDER BY 1, 2, 3) link,
        LATERAL (SELECT FROM unnest(ids, types) AS entry (item_id, type), {admitted("entry")} item
                 LIMIT 1) seen
        LIMIT {MOST_BEARERS}) found
"""
# A reader knows of a Peer who was in one of their sessions, or whom a statement they see is about.
BEARERS = text(f"""
    SELECT phrase AS name, NULL AS alias, id AS peer_id
    FROM unnest(:words ::text[]) AS p (phrase), LATERAL (
        SELECT id FROM ingest.peer_names peer, LATERAL (
            SELECT FROM ingest.published_participants
            WHERE peer_id = peer.id AND scope_id = ANY (:scopes)
              AND ingest.takes_part(:reader, session_id)
            UNION ALL
            SELECT FROM governance.knowledge_for(:reader, :scopes, :as_of)
            WHERE subject_id = peer.id LIMIT 1) known
        WHERE word = phrase AND NOT (is_surname AND phrase = ANY (:lower_case))
        LIMIT {MOST_BEARERS}) found
    UNION {_ALIASES}
""")


@dataclass(frozen=True, slots=True)
class KnownNames:
    people: dict[str, set[UUID]] = field(default_factory=dict)
    aliases: dict[str, set[str]] = field(default_factory=dict)


async def names_known(
    uow: UnitOfWork, reading: ReadAccess, as_of: datetime | None, query: str
) -> KnownNames:
    plain = folded(query)
    words = words_of(plain)[:MOST_WORDS]
    phrases = {
        " ".join(words[at : at + size])
        for at in range(len(words))
        for size in range(1, MAX_NAME_WORDS + 1)
    }
    keys = [word.strip(_AROUND_A_KEY).removesuffix("'s") for word in query.split()[:MOST_WORDS]]
    unspaced = [
        "".join(run[at : at + size])
        for run in unspaced_runs_of(plain[:MOST_WORDS])
        for at in range(len(run) - 1)
        for size in UNSPACED_NAME_CHARS
    ]
    of_peers = {*content_words(query, words), *content_words(query, keys), *unspaced}
    view: dict[str, object] = {
        "reader": reading.reader_id,
        "scopes": reading.scope_ids,
        "as_of": as_of,
        # Many a surname is also a word.
        "lower_case": [folded(word) for word in words_of(query)[:MOST_WORDS] if word.islower()],
    }
    first = await _look_up(uow, view, of_peers, phrases)
    others = {alias for aliases in first.aliases.values() for alias in aliases}
    if others:  # one step more: an alias may be a Peer's name, or have an alias of its own
        second = await _look_up(uow, view, others, others)
        for name, aliases in first.aliases.items():
            for alias in list(aliases):
                aliases |= second.aliases.get(alias, set()) - {name}
                if peer_ids := second.people.get(alias):
                    first.people.setdefault(name, set()).update(peer_ids)
    return first


async def _look_up(
    uow: UnitOfWork, view: dict[str, object], words: set[str], phrases: set[str]
) -> KnownNames:
    found = KnownNames()
    for row in await uow.rows(BEARERS, **view, words=[*words], phrases=[*phrases]):
        if row.peer_id:
            found.people.setdefault(folded(row.name), set()).add(row.peer_id)
        else:
            found.aliases.setdefault(row.name, set()).add(row.alias)
    return found
