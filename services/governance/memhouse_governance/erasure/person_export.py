"""What is held about one person, as records. It is read a page at a time."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from sqlalchemy import TextClause, text

from memhouse.api.v1.options_pb2 import PERMISSION_READ
from memhouse.wire.json_codec import to_json
from memhouse_governance.erasure.mention_details import details_of, mention_message
from memhouse_governance.erasure.mentions import mentions_of
from memhouse_governance.reads.explanation import explain
from memhouse_governance.reads.visibility import Sight
from memhouse_rpc.caller import ROLES, Allow, Caller
from memhouse_rpc.read_access import ReadAccess, read_access_at
from memhouse_rpc.wire_values import format_time, not_found
from memhouse_store import scopes
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

ROWS_AT_ONCE = 50
MENTIONS_AT_ONCE = 1000

Record = dict[str, Any]
Describe = Callable[[UnitOfWork, Row], Awaitable[Record]]

_PAGE = f"id > :after ORDER BY id LIMIT {ROWS_AT_ONCE}"
_PATH = "(SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id) AS scope_path"

PERSON = text("""
    SELECT id, key AS peer_key, name,
           (SELECT grants FROM admin.published_people s WHERE s.id = p.id) AS grants,
           ARRAY(SELECT path FROM ingest.published_scopes
                 WHERE key = ANY (member_keys) ORDER BY path) AS private_scopes
    FROM ingest.published_peers p WHERE key = :key AND kind = 'person'
""")
MESSAGES = text(f"""
    SELECT id, {_PATH}, content, occurred_at, utc_offset,
           (SELECT key FROM ingest.published_sessions c WHERE c.id = session_id) AS session_id
    FROM ingest.published_messages WHERE speaker_id = :id AND {_PAGE}
""")
VERSIONS = text(f"""
    SELECT id, document_id, {_PATH}, file_name, number, size, state, occurred_at, utc_offset
    FROM ingest.published_versions WHERE uploader_id = :id AND {_PAGE}
""")
KNOWLEDGE = text(f"""
    SELECT *, {_PATH} FROM governance.published_knowledge
    WHERE :id IN (subject_id, owner_id) AND {_PAGE}
""")
QUESTIONS = text(f"""
    SELECT id, knowledge_id, outcome, times_asked, asked_at, answer_id
    FROM governance.questions WHERE subject_id = :id AND {_PAGE}
""")
READABLE_MENTIONS = text("""
    SELECT id FROM ingest.messages_for(:reader, :scopes, NULL) WHERE id = ANY (:ids)
    UNION ALL
    SELECT id FROM governance.knowledge_for(:reader, :scopes, NULL) WHERE id = ANY (:ids)
    UNION ALL
    SELECT id FROM ingest.documents_for(:reader, :scopes) WHERE id = ANY (:ids)
""")


def _within_grants(reading: ReadAccess, person: Row) -> ReadAccess:
    """Somebody with no sign-in has no grants, and reads wherever an agent reads for them."""
    if person.grants is None:
        return reading
    allows = tuple(Allow(g["scope_path"], ROLES[g["role"]]) for g in person.grants if g["role"])
    denies = tuple(g["scope_path"] for g in person.grants if not g["role"])
    they = Caller(f"person:{person.id}", None, allows, denies)
    paths = {id_: path for id_, path in reading.paths.items() if they.may(PERMISSION_READ, path)}
    return replace(reading, paths=paths)


async def _as_stored(_: UnitOfWork, row: Row) -> Record:
    record = row._asdict()
    offset = record.pop("utc_offset", 0)
    for name in record.keys() & {"occurred_at", "asked_at"}:
        record[name] = format_time(record[name], offset)
    return record


@dataclass(frozen=True)
class PersonExport:
    store: Store
    caller: Caller

    async def pages(self, peer_key: str) -> AsyncIterator[list[Record]]:
        async with self.store.unit_of_work(self.caller.account_id) as uow:
            if (person := await uow.row(PERSON, key=peer_key)) is None:
                raise not_found("person")
            mentions = sorted((await mentions_of(uow, person.id)).values(), key=tuple)
            relay = replace(self.caller, person_id=None, pinned=False)
            readable = await read_access_at(uow, relay, scopes.ROOT, peer_key, descendants=True)
            uow.audit(AuditEntry(self.caller.actor, "person.exported", person.id))
            await uow.commit()
        as_they_would_see_it = Sight(readable, [], [], in_person=True)

        async def explained(uow: UnitOfWork, row: Row) -> Record:
            explanation = await explain(uow, row, as_they_would_see_it)
            explanation.knowledge.scope_path = row.scope_path
            return to_json(explanation)

        yield [{"record": "person", **person._asdict()}]
        parts: dict[str, tuple[TextClause, Describe]] = {
            "message": (MESSAGES, _as_stored),
            "version": (VERSIONS, _as_stored),
            "statement": (KNOWLEDGE, explained),
            "question": (QUESTIONS, _as_stored),
        }
        for kind, (query, describe) in parts.items():
            async for records in self._paged(query, describe, person.id):
                yield [{"record": kind, **record} for record in records]
        async for records in self._mentions(mentions, _within_grants(readable, person)):
            yield records
        yield [{"record": "end"}]

    async def _mentions(
        self, mentions: Sequence[Row], reading: ReadAccess
    ) -> AsyncIterator[list[Record]]:
        """The export is handed to the person, so it has no sign of what they may not read."""
        reader = {"reader": reading.reader_id, "scopes": reading.scope_ids}
        for at in range(0, len(mentions), MENTIONS_AT_ONCE):
            page = {each.id: each for each in mentions[at : at + MENTIONS_AT_ONCE]}
            async with self.store.unit_of_work(self.caller.account_id, snapshot=True) as uow:
                readable = await uow.rows(READABLE_MENTIONS, **reader, ids=list(page))
                found = await details_of(uow, [page[row.id] for row in readable])
            shown = (mention_message(row, reading, words=row.type == "knowledge") for row in found)
            yield [{"record": "mention", **to_json(mention)} for mention in shown]

    async def _paged(
        self, query: TextClause, describe: Describe, person_id: UUID
    ) -> AsyncIterator[list[Record]]:
        after = UUID(int=0)
        while True:
            async with self.store.unit_of_work(self.caller.account_id) as uow:
                rows = await uow.rows(query, id=person_id, after=after)
                records = [await describe(uow, row) for row in rows]
            if not rows:
                return
            yield records
            after = rows[-1].id
