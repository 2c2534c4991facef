"""Decides which statements a caller may see. One that they may not see is reported as not found."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_CURATE, PERMISSION_INSPECT
from memhouse.governance.v1 import knowledge_pb2
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.rules import load_rules
from memhouse_governance.journal.journal import Journal
from memhouse_governance.knowledge.scope_lock import lock_scope
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_rpc.caller import Caller, Permission
from memhouse_rpc.item_filter import statement_matches
from memhouse_rpc.knowledge_message import KnowledgeRow, knowledge_messages
from memhouse_rpc.read_access import ReadAccess, read_access_at
from memhouse_rpc.wire_values import not_found, parse_id
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


@dataclass(slots=True)
class PublishedKnowledge(KnowledgeRow):
    """A row of `governance.published_knowledge`, with the columns that only governance reads."""

    subject_id: UUID | None
    consents: list[str]
    deferred_until: datetime | None
    replaced_by: UUID | None
    outdated_by: UUID | None
    has_rivals: bool


class _Location(NamedTuple):
    id: UUID
    scope_id: UUID
    holder_id: UUID | None
    path: str


# What search shows the reader, and what search withholds but they may look up.
_VISIBLE = """(
    (SELECT * FROM governance.knowledge_for(:reader, :scopes, NULL) k {0})
    UNION
    (SELECT * FROM governance.withheld_knowledge_for(:reader, :scopes, :inspected, :in_person) k
     {0}))
"""
VISIBLE_KNOWLEDGE = _VISIBLE.format("")
SELECT_LOCATION = Query(
    _Location,
    """
    SELECT id, scope_id,
           coalesce(subject_id, CASE WHEN corroboration = 1 THEN said_by[1] END, owner_id)
               AS holder_id,
           (SELECT path FROM ingest.published_scopes s WHERE s.id = scope_id) AS path
    FROM governance.knowledge WHERE id = :id
    """,
)
SELECT_VISIBLE = Query(PublishedKnowledge, f"SELECT * FROM {VISIBLE_KNOWLEDGE} k WHERE id = :id")


def visible_page_query(condition: str) -> Query[KnowledgeRow]:
    """A page of the visible statements that meet an SQL condition, and the request's filter."""
    # Each half of the union has its own limit, or PostgreSQL would read both whole.
    halves = _VISIBLE.format(f"""WHERE {condition} AND {statement_matches("k", ":curated")}
                                   AND id > :after ORDER BY id LIMIT :fetch""")
    return Query(KnowledgeRow, f"SELECT * FROM {halves} k ORDER BY id LIMIT :fetch")


@dataclass(frozen=True, slots=True)
class Viewer:
    """Who is reading, and the scopes in which they may see more than search shows."""

    access: ReadAccess
    inspected_scopes: list[UUID]  # where the caller sees withheld statements
    curated_scopes: list[UUID]  # where the caller reviews, and so sees the supporting words
    in_person: bool  # a signed-in person, and not a key that acts for one

    @classmethod
    def of(cls, caller: Caller, access: ReadAccess, peer_key: str = "") -> "Viewer":
        # A read for somebody else shows what they may see, not what the curator may.
        for_itself = caller.acting_key(peer_key) == caller.peer_key

        def where(permission: Permission) -> list[UUID]:
            paths = access.paths.items()
            return [scope for scope, path in paths if for_itself and caller.may(permission, path)]

        return cls(
            access, where(PERMISSION_INSPECT), where(PERMISSION_CURATE), bool(caller.person_id)
        )

    @property
    def parameters(self) -> dict[str, object]:
        """The parameters of `VISIBLE_KNOWLEDGE`, and `curated`."""
        return {
            "reader": self.access.reader_id,
            "scopes": self.access.scope_ids,
            "inspected": self.inspected_scopes,
            "curated": self.curated_scopes,
            "in_person": self.in_person,
        }

    async def messages(
        self, uow: UnitOfWork, rows: Sequence[KnowledgeRow]
    ) -> list[knowledge_pb2.Knowledge]:
        return await knowledge_messages(uow, rows, self.access, self.curated_scopes)


@dataclass(frozen=True, slots=True)
class StatementAccess:
    """One caller's handle on a statement that exists. Holding it does not mean they may see it."""

    uow: UnitOfWork
    id: UUID
    scope_id: UUID
    holder_id: UUID | None  # who has rights over it: its subject, else its one speaker or its owner
    path: str
    viewer: Viewer

    async def visible_row(self, knowledge_id: UUID | None = None) -> PublishedKnowledge | None:
        """This statement, or another of its scope, if the caller may see it."""
        parameters = self.viewer.parameters
        return await self.uow.row(SELECT_VISIBLE, **parameters, id=knowledge_id or self.id)

    async def require_visible(self, knowledge_id: UUID | None = None) -> PublishedKnowledge:
        if row := await self.visible_row(knowledge_id):
            return row
        raise not_found("statement")

    async def message(self, knowledge_id: UUID | None = None) -> knowledge_pb2.Knowledge | None:
        row = await self.visible_row(knowledge_id)
        return (await self.viewer.messages(self.uow, [row]))[0] if row else None

    async def lock(self, actor: str, *, exclusive: bool = False) -> tuple[Gatekeeper, Knowledge]:
        """Lock it for a change. To lock others of its scope afterwards, pass `exclusive`.

        The unit of work must hold the erasure lock, so that the statement is still there.
        """
        await lock_scope(self.uow, self.scope_id, exclusive=exclusive)
        journal = Journal(self.uow, actor)
        (knowledge,) = await journal.lock([self.id])
        return Gatekeeper(journal, await load_rules(self.uow, self.path)), knowledge


async def find_statement(
    uow: UnitOfWork, caller: Caller, knowledge_id: str, peer_key: str = ""
) -> StatementAccess:
    caller.acting_key(peer_key)  # refuses a bad peer_key whether or not the statement exists
    location = await uow.row(SELECT_LOCATION, id=parse_id(knowledge_id, "statement"))
    if location is None:
        raise not_found("statement")
    access = await read_access_at(uow, caller, location.path, peer_key)
    return StatementAccess(uow, *location, Viewer.of(caller, access, peer_key))
