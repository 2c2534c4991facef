"""Finds each address's session. Scopes, sessions and participants are created on first use."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from memhouse_ingest.session_access import not_a_participant
from memhouse_ingest.session_routing import Session, SessionAddress, choose_session
from memhouse_ingest.turns import Turn
from memhouse_store import scopes
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork


class SessionMatch(NamedTuple):
    """The number of an address, from 1, and then the fields of a `Session` that matches it."""

    ordinal: int
    id: UUID
    scope_id: UUID
    key: str
    owner_key: str
    is_group: bool
    has_addressee: bool
    has_owned_sibling: bool
    in_shared_scope: bool


# Thousands of people may use one key. For an address that has only a key, two sessions are enough
# to show that it is ambiguous.
SELECT_SESSIONS = Query(
    SessionMatch,
    """
    SELECT ordinal, s.id, s.scope_id, s.key, s.owner_key, s.is_group,
           (s.is_group AND (
               SELECT true FROM ingest.participants WHERE session_id = s.id
                  AND peer_id = (SELECT id FROM ingest.peers p WHERE p.key = wanted.owner_key))
           ) IS TRUE AS has_addressee,
           (s.owner_key = '' AND NOT s.is_group AND (
               SELECT true FROM ingest.sessions other
               WHERE other.key = s.key AND other.scope_id = s.scope_id AND other.owner_key > ''
               LIMIT 1)) IS TRUE AS has_owned_sibling,
           s.scope_id = ANY (ARRAY(
               SELECT id FROM unnest(:distinct_ids ::uuid[], :paths ::text[]) AS scope (id, path)
               WHERE ingest.is_shared(path))) AS in_shared_scope
    FROM unnest(:scope_ids ::uuid[], :keys ::text[], :owner_keys ::text[], :key_only ::boolean[])
        WITH ORDINALITY AS wanted (scope_id, key, owner_key, is_key_only, ordinal), LATERAL (
        SELECT * FROM ingest.sessions
        WHERE NOT is_key_only AND key = wanted.key AND scope_id = wanted.scope_id
          AND owner_key = ANY (ARRAY['', wanted.owner_key])
        UNION ALL
        (SELECT * FROM ingest.sessions
         WHERE is_key_only AND key = wanted.key AND scope_id = wanted.scope_id LIMIT 2)) s
    """,
)
LOCK_SESSIONS = Statement(
    "SELECT FROM ingest.sessions WHERE id = ANY (:ids) ORDER BY id FOR NO KEY UPDATE"
)
# Gives unclaimed sessions to a person, or to the group. The agents who have spoken in them are
# removed as participants, so that they cannot read the conversation that follows.
CLAIM_SESSIONS = Statement("""
    WITH claimed AS (
        UPDATE ingest.sessions s SET owner_key = claim.owner_key, is_group = claim.owner_key = ''
        FROM unnest(:ids ::uuid[], :owner_keys ::text[]) AS claim (id, owner_key)
        WHERE s.id = claim.id AND s.id = ANY (:ids))
    DELETE FROM ingest.participants WHERE session_id = ANY (:ids)
""")
INSERT_SCOPES = BulkInsert("ingest.scopes", "ON CONFLICT DO NOTHING", id="uuid", path="text")
INSERT_SESSIONS = BulkInsert(
    "ingest.sessions",
    "ON CONFLICT DO NOTHING",
    id="uuid",
    scope_id="uuid",
    key="text",
    owner_key="text",
    is_group="boolean",
)
INSERT_PARTICIPANTS = BulkInsert(
    "ingest.participants",
    "ON CONFLICT DO NOTHING",
    session_id="uuid",
    peer_id="uuid",
    scope_id="uuid",
)

SessionsByAddress = dict[SessionAddress, list[Session]]


async def resolve_sessions(
    uow: UnitOfWork, first_turns: Mapping[SessionAddress, Turn]
) -> dict[SessionAddress, Session]:
    """Return each address's session, creating or claiming those that are missing.

    Each address comes with the first turn that has it, for errors. After every lock or write the
    affected addresses are looked up again, since another transaction may have changed them.
    """
    locked: set[UUID] = set()
    found = await _find_sessions(uow, list(first_turns))
    while True:
        unclaimed = {s.id for sessions in found.values() for s in sessions if s.is_unclaimed}
        chosen = {
            a: choose_session(a, found[a], turn.field_prefix) for a, turn in first_turns.items()
        }
        if unclaimed - locked:  # so that nobody else claims one meanwhile
            await uow.execute(LOCK_SESSIONS, ids=list(unclaimed))
            locked |= unclaimed
            changed = {each.key for each in found if any(s.is_unclaimed for s in found[each])}
        elif missing := {a: first_turns[a] for a, session in chosen.items() if session is None}:
            await _create_or_claim(uow, missing, found)
            changed = {each.key for each in missing}
        else:
            return {address: session for address, session in chosen.items() if session}
        found |= await _find_sessions(uow, [each for each in found if each.key in changed])


async def _find_sessions(uow: UnitOfWork, addresses: Sequence[SessionAddress]) -> SessionsByAddress:
    found: SessionsByAddress = {address: [] for address in addresses}
    paths = {each.scope_path for each in addresses}
    ids = {path: scopes.id_of(uow.account_id, path) for path in paths}
    for match in await uow.rows(
        SELECT_SESSIONS,
        paths=list(ids),
        distinct_ids=list(ids.values()),
        scope_ids=[ids[each.scope_path] for each in addresses],
        keys=[each.key for each in addresses],
        owner_keys=[each.owner_key for each in addresses],
        key_only=[each.is_key_only for each in addresses],
    ):
        found[addresses[match.ordinal - 1]].append(Session(*match[1:]))
    return found


async def _create_or_claim(
    uow: UnitOfWork, missing: Mapping[SessionAddress, Turn], found: SessionsByAddress
) -> None:
    """Create or claim sessions. A key-only address that may match one waits for the next lookup."""
    named = {(each.scope_path, each.key) for each in missing if not each.is_key_only}
    claims: dict[UUID, str] = {}
    new: set[SessionAddress] = set()
    for address, turn in missing.items():
        if address.is_key_only and (address.scope_path, address.key) in named:
            continue
        unclaimed = next((each for each in found[address] if each.is_unclaimed), None)
        if unclaimed and not (turn.pinned or unclaimed.has_owned_sibling):
            claims.setdefault(unclaimed.id, address.owner_key)
        elif unclaimed and address.is_group:
            raise not_a_participant(turn)
        else:
            new.add(address)
    if claims:
        await uow.execute(CLAIM_SESSIONS, ids=list(claims), owner_keys=list(claims.values()))
    rows = [
        each._asdict() | {"id": new_id(), "scope_id": scopes.id_of(uow.account_id, each.scope_path)}
        for each in sorted(new)
    ]
    paths = {row["scope_id"]: row["scope_path"] for row in rows}
    await uow.insert(INSERT_SCOPES, [{"id": id_, "path": path} for id_, path in paths.items()])
    await uow.insert(INSERT_SESSIONS, rows)


async def add_participants(uow: UnitOfWork, joining: Collection[tuple[Session, UUID]]) -> None:
    rows = [
        {"scope_id": session.scope_id, "session_id": session.id, "peer_id": peer_id}
        for session, peer_id in sorted(joining, key=lambda pair: (pair[0].id.int, pair[1].int))
    ]
    await uow.insert(INSERT_PARTICIPANTS, rows)
