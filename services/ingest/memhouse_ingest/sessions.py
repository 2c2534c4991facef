"""Scopes, sessions and their participants, each made on first write."""

from collections.abc import Collection, Mapping, Sequence
from uuid import UUID

from sqlalchemy import text

from memhouse_ingest.session_access import not_theirs
from memhouse_ingest.session_routing import Address, Session, choose
from memhouse_ingest.turns import Turn
from memhouse_store import scopes
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork

# Thousands of people may use one id. Two sessions are enough to show that there are several.
FIND = text("""
    SELECT place, s.id, s.scope_id, s.key, s.owner_key, s.is_group,
           (s.is_group AND (
               SELECT true FROM ingest.participants WHERE session_id = s.id
                  AND peer_id = (SELECT id FROM ingest.peers p WHERE p.key = wanted.owner_key))
           ) IS TRUE AS has_addressee,
           (s.owner_key = '' AND NOT s.is_group AND (
               SELECT true FROM ingest.sessions other
               WHERE other.key = s.key AND other.scope_id = s.scope_id AND other.owner_key > ''
               LIMIT 1)) IS TRUE AS was_passed_over,
           s.scope_id = ANY (ARRAY(
               SELECT id FROM unnest(:distinct_ids ::uuid[], :paths ::text[]) AS scope (id, path)
               WHERE ingest.is_shared(path))) AS in_shared_scope
    FROM unnest(:scope_ids ::uuid[], :keys ::text[], :owner_keys ::text[], :bare ::boolean[])
        WITH ORDINALITY AS wanted (scope_id, key, owner_key, is_bare, place), LATERAL (
        SELECT * FROM ingest.sessions
        WHERE NOT is_bare AND key = wanted.key AND scope_id = wanted.scope_id
          AND owner_key = ANY (ARRAY['', wanted.owner_key])
        UNION ALL
        (SELECT * FROM ingest.sessions
         WHERE is_bare AND key = wanted.key AND scope_id = wanted.scope_id LIMIT 2)) s
""")
LOCK = text("SELECT FROM ingest.sessions WHERE id = ANY (:ids) ORDER BY id FOR NO KEY UPDATE")
# The agents who spoke in it so far do not read the conversation that it becomes.
CLAIM = text("""
    WITH claimed AS (
        UPDATE ingest.sessions s SET owner_key = claim.owner_key, is_group = claim.owner_key = ''
        FROM unnest(:ids ::uuid[], :owner_keys ::text[]) AS claim (id, owner_key)
        WHERE s.id = claim.id AND s.id = ANY (:ids))
    DELETE FROM ingest.participants WHERE session_id = ANY (:ids)
""")
ADD_SCOPES = BulkInsert("ingest.scopes", "ON CONFLICT DO NOTHING", id="uuid", path="text")
ADD_SESSIONS = BulkInsert(
    "ingest.sessions",
    "ON CONFLICT DO NOTHING",
    id="uuid",
    scope_id="uuid",
    key="text",
    owner_key="text",
    is_group="boolean",
)
ADD_PARTICIPANTS = BulkInsert(
    "ingest.participants",
    "ON CONFLICT DO NOTHING",
    session_id="uuid",
    peer_id="uuid",
    scope_id="uuid",
)

Found = dict[Address, list[Session]]


async def resolve_sessions(
    uow: UnitOfWork, first_turns: Mapping[Address, Turn]
) -> dict[Address, Session]:
    """Each address comes with the first turn that has it."""
    locked: set[UUID] = set()
    found = await _find(uow, list(first_turns))
    while True:
        unclaimed = {s.id for sessions in found.values() for s in sessions if s.is_unclaimed}
        chosen = {a: choose(a, found[a], turn.place) for a, turn in first_turns.items()}
        if unclaimed - locked:  # so that nobody else claims one meanwhile
            await uow.execute(LOCK, ids=list(unclaimed))
            locked |= unclaimed
            changed = {each.key for each in found if any(s.is_unclaimed for s in found[each])}
        elif missing := {a: first_turns[a] for a, session in chosen.items() if session is None}:
            await _open(uow, missing, found)
            changed = {each.key for each in missing}
        else:
            return {address: session for address, session in chosen.items() if session}
        found |= await _find(uow, [each for each in found if each.key in changed])


async def _find(uow: UnitOfWork, addresses: Sequence[Address]) -> Found:
    found: Found = {address: [] for address in addresses}
    paths = {each.scope_path for each in addresses}
    ids = {path: scopes.id_of(uow.account_id, path) for path in paths}
    for place, *session in await uow.rows(
        FIND,
        paths=list(ids),
        distinct_ids=list(ids.values()),
        scope_ids=[ids[each.scope_path] for each in addresses],
        keys=[each.key for each in addresses],
        owner_keys=[each.owner_key for each in addresses],
        bare=[each.is_bare for each in addresses],
    ):
        found[addresses[place - 1]].append(Session(*session))
    return found


async def _open(uow: UnitOfWork, missing: Mapping[Address, Turn], found: Found) -> None:
    """Make or claim sessions. A turn that may belong in one of them waits for the next look."""
    named = {(each.scope_path, each.key) for each in missing if not each.is_bare}
    claims: dict[UUID, str] = {}
    new: set[Address] = set()
    for address, turn in missing.items():
        if address.is_bare and (address.scope_path, address.key) in named:
            continue
        unclaimed = next((each for each in found[address] if each.is_unclaimed), None)
        if unclaimed and not (turn.pinned or unclaimed.was_passed_over):
            claims.setdefault(unclaimed.id, address.owner_key)
        elif unclaimed and address.is_group:
            raise not_theirs(turn)
        else:
            new.add(address)
    if claims:
        await uow.execute(CLAIM, ids=list(claims), owner_keys=list(claims.values()))
    rows = [
        each._asdict() | {"id": new_id(), "scope_id": scopes.id_of(uow.account_id, each.scope_path)}
        for each in sorted(new)
    ]
    paths = {row["scope_id"]: row["scope_path"] for row in rows}
    await uow.insert(ADD_SCOPES, [{"id": id_, "path": path} for id_, path in paths.items()])
    await uow.insert(ADD_SESSIONS, rows)


async def add_participants(uow: UnitOfWork, joining: Collection[tuple[Session, UUID]]) -> None:
    rows = [
        {"scope_id": session.scope_id, "session_id": session.id, "peer_id": peer_id}
        for session, peer_id in sorted(joining, key=lambda pair: (pair[0].id.int, pair[1].int))
    ]
    await uow.insert(ADD_PARTICIPANTS, rows)
