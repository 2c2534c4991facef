"""Finds one statement for a caller. What they may not see is not there."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import TextClause, text

from memhouse.api.v1.options_pb2 import PERMISSION_CURATE, PERMISSION_INSPECT
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.rules import load_rules
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.scope_lock import lock_scope
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_rpc.caller import Caller, Permission
from memhouse_rpc.knowledge_message import knowledge_message
from memhouse_rpc.read_access import ReadAccess, read_access_at
from memhouse_rpc.wire_values import not_found, parse_id
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

# Whatever the reader is shown, and whatever they may look up besides.
_EITHER = """(
    (SELECT * FROM governance.knowledge_for(:reader, :scopes, NULL) {0})
    UNION
    (SELECT * FROM governance.withheld_knowledge_for(:reader, :scopes, :curated, :in_person) {0}))
"""
SHOWN_OR_WITHHELD = _EITHER.format("")
PLACE = text("""
    SELECT id, scope_id,
           coalesce(subject_id, CASE WHEN corroboration = 1 THEN said_by[1] END, owner_id)
               AS holder_id,
           (SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id) AS path
    FROM governance.knowledge WHERE id = :id
""")
ONE = text(f"SELECT * FROM {SHOWN_OR_WITHHELD} k WHERE id = :id")


def page_where(condition: str) -> TextClause:
    """Each half stops at a page, or the union would read them whole."""
    halves = _EITHER.format(f"WHERE {condition} AND id > :after ORDER BY id LIMIT :fetch")
    return text(f"SELECT * FROM {halves} k ORDER BY id LIMIT :fetch")


@dataclass(frozen=True, slots=True)
class Sight:
    reading: ReadAccess
    curated: list[UUID]  # the scopes in which the caller sees what reads withhold
    reviewed: list[UUID]  # those in which the caller decides, and so needs the evidence
    in_person: bool

    @classmethod
    def of(cls, caller: Caller, reading: ReadAccess, peer_key: str = "") -> "Sight":
        # A read for somebody else shows what they may see, not what the curator may.
        for_itself = caller.acting_key(peer_key) == caller.peer_key

        def where(permission: Permission) -> list[UUID]:
            paths = reading.paths.items()
            return [scope for scope, path in paths if for_itself and caller.may(permission, path)]

        return cls(
            reading, where(PERMISSION_INSPECT), where(PERMISSION_CURATE), bool(caller.person_id)
        )

    @property
    def parameters(self) -> dict[str, object]:
        return {
            "reader": self.reading.reader_id,
            "scopes": self.reading.scope_ids,
            "curated": self.curated,
            "in_person": self.in_person,
        }


@dataclass(frozen=True, slots=True)
class Located:
    """A statement that exists. Whether the caller may see it is still to be asked."""

    uow: UnitOfWork
    id: UUID
    scope_id: UUID
    holder_id: UUID | None  # who decides on it: its subject, else its one speaker or its owner
    path: str
    sight: Sight

    async def row(self, knowledge_id: UUID | None = None) -> Row | None:
        """This statement, or another of its scope, if the caller may see it."""
        return await self.uow.row(ONE, **self.sight.parameters, id=knowledge_id or self.id)

    async def seen(self, knowledge_id: UUID | None = None) -> Row:
        if row := await self.row(knowledge_id):
            return row
        raise not_found("statement")

    async def message(self, knowledge_id: UUID | None = None) -> knowledge_pb2.Knowledge | None:
        row = await self.row(knowledge_id)
        return knowledge_message(row, self.sight.reading) if row else None

    async def lock(self, actor: str, *, with_others: bool = False) -> tuple[Gatekeeper, Knowledge]:
        """The unit of work holds the erasure lock, so the statement is still there."""
        await lock_scope(self.uow, self.scope_id, exclusive=with_others)
        journal = Journal(self.uow, actor)
        (knowledge,) = await journal.lock([self.id])
        return Gatekeeper(journal, await load_rules(self.uow, self.path)), knowledge


async def locate(uow: UnitOfWork, caller: Caller, knowledge_id: str, peer_key: str = "") -> Located:
    caller.acting_key(peer_key)
    place = await uow.row(PLACE, id=parse_id(knowledge_id, "statement"))
    if place is None:
        raise not_found("statement")
    reading = await read_access_at(uow, caller, place.path, peer_key)
    return Located(uow, **place._asdict(), sight=Sight.of(caller, reading, peer_key))
