"""Looks up the people and the aliases that a query names, among those its reader may know."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse_projection.items import visible_item_sql
from memhouse_projection.language.folding import folded
from memhouse_projection.language.names import MAX_NAME_WORDS
from memhouse_projection.language.terms import content_words, unspaced_runs_of, words_of
from memhouse_projection.search.query_words import MAX_QUERY_WORDS
from memhouse_rpc.read_access import ReadAccess
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

MAX_MATCHES_PER_NAME = 20
UNSPACED_NAME_CHARS = (2, 3, 4)
_PUNCTUATION = "\"'()?!,.;:@"


class _NameMatch(NamedTuple):
    name: str
    alias: str | None
    peer_id: UUID | None  # set if `alias` is not


# An alias counts if the reader may see an item that states it, whatever types they search for.
_ALIASES = f"""
    SELECT name, alias, peer_id FROM unnest(:phrases ::text[]) AS p (phrase), LATERAL (
        SELECT name, alias, peer_id FROM (
            SELECT name, alias, peer_id, array_agg(item_id) AS ids, array_agg(type) AS types
            FROM projection.aliases WHERE scope_id = ANY (:scopes) AND name = phrase
            GROUP BY 1, 2, 3 ORDER BY 1, 2, 3) link,
        LATERAL (SELECT FROM unnest(ids, types) AS entry (item_id, type),
                             {visible_item_sql("entry")} item LIMIT 1) visible
        LIMIT {MAX_MATCHES_PER_NAME}) found
"""
# A reader knows of a Peer who was in one of their sessions, or whom a statement they see is about.
SELECT_NAME_MATCHES = Query(
    _NameMatch,
    f"""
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
        LIMIT {MAX_MATCHES_PER_NAME}) found
    UNION {_ALIASES}
""",
)


@dataclass(frozen=True, slots=True)
class KnownNames:
    """What the names in a query stand for. The keys are folded."""

    people: dict[str, set[UUID]] = field(default_factory=dict)
    aliases: dict[str, set[str]] = field(default_factory=dict)


async def look_up_names(
    uow: UnitOfWork, access: ReadAccess, as_of: datetime | None, query: str
) -> KnownNames:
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
    peer_names = {*content_words(query, words), *content_words(query, keys), *unspaced}
    parameters: dict[str, object] = {
        "reader": access.reader_id,
        "scopes": access.scope_ids,
        "as_of": as_of,
        # Many surnames are also ordinary words, so one in lower case is not taken for a name.
        "lower_case": [
            folded(word) for word in words_of(query)[:MAX_QUERY_WORDS] if word.islower()
        ],
    }
    first = await _look_up(uow, parameters, peer_names, phrases)
    others = {alias for aliases in first.aliases.values() for alias in aliases}
    if others:  # follow one more link: an alias may be a Peer's name, or have its own alias
        second = await _look_up(uow, parameters, others, others)
        for name, aliases in first.aliases.items():
            for alias in list(aliases):
                aliases |= second.aliases.get(alias, set()) - {name}
                if peer_ids := second.people.get(alias):
                    first.people.setdefault(name, set()).update(peer_ids)
    return first


async def _look_up(
    uow: UnitOfWork, parameters: dict[str, object], words: set[str], phrases: set[str]
) -> KnownNames:
    found = KnownNames()
    for row in await uow.rows(
        SELECT_NAME_MATCHES, **parameters, words=[*words], phrases=[*phrases]
    ):
        if row.peer_id:
            found.people.setdefault(folded(row.name), set()).add(row.peer_id)
        elif row.alias is not None:
            found.aliases.setdefault(row.name, set()).add(row.alias)
    return found
