"""Reads what stands on the cards now. A card holds ids, so nothing withdrawn can be served."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse.governance.v1 import knowledge_pb2
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.contradictions import with_rivals
from memhouse_projection.indexing.cards import CARDS, cards_of, rank_of
from memhouse_projection.indexing.change_feeds import stored, unindexed
from memhouse_projection.items import EVERYONE, Item
from memhouse_rpc.knowledge_message import subject_key_for
from memhouse_rpc.read_access import ReadAccess
from memhouse_rpc.wire_values import enum_number, format_time
from memhouse_store.audit import ChangeFeed
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

LATEST_CHANGES = 1000  # of a scope, among those that no refresh has put on its cards

_LATEST = f"ORDER BY seq DESC LIMIT {LATEST_CHANGES}"
CHANGED = text(f"""
    SELECT changed.scope_id, item.* FROM (
        SELECT DISTINCT s.id AS scope_id, resource_id FROM unnest(:scopes ::uuid[]) AS s (id),
            {unindexed("s.id", f"'{ChangeFeed.KNOWLEDGE}'", f"'{CARDS.name}'", _LATEST)}) changed,
    LATERAL ({stored(ChangeFeed.KNOWLEDGE, "changed.scope_id", "resource_id")} LIMIT 1) item
""")
_VISIBLE = """LATERAL (
    SELECT id, statement, subject_key, said_at, utc_offset, relevant_from, relevant_until, state,
           source_message_ids, document_ids, last_said_at, has_rivals, key_shown_to
    FROM governance.knowledge_for(:reader, :scopes, NULL) WHERE id = item_id LIMIT 1) statement"""
ENTRIES = text(f"""
    SELECT * FROM (
        SELECT listed.* FROM unnest(:cards ::uuid[], :card_scopes ::uuid[]) AS c (card, id),
        LATERAL (
            SELECT rank, statement.* FROM (
                SELECT rank, item_id FROM projection.card_entries
                WHERE scope_id = c.id AND card = c.card
                ORDER BY rank DESC, item_id DESC OFFSET 0) e,
            {_VISIBLE} LIMIT :most) listed
        UNION ALL
        SELECT rank, statement.* FROM (
            SELECT * FROM unnest(:ranks ::bigint[], :ids ::uuid[]) AS e (rank, item_id)
            ORDER BY rank DESC, item_id DESC LIMIT :most) e, {_VISIBLE}
    ) entry ORDER BY rank DESC, id DESC
""")
NAMED = text(f"SELECT statement.* FROM unnest(:ids ::uuid[]) AS named (item_id), {_VISIBLE}")


@dataclass(frozen=True)
class CardReader:
    uow: UnitOfWork
    reading: ReadAccess
    changed: Sequence[tuple[UUID, Item]]
    most: int

    @classmethod
    async def of(cls, uow: UnitOfWork, reading: ReadAccess, most: int) -> "CardReader":
        rows = await uow.rows(CHANGED, scopes=reading.scope_ids)
        changed = [(row.scope_id, Item.of(row)) for row in rows if not row.hidden]
        return cls(uow, reading, changed, most)

    async def statements(self, cards: Sequence[tuple[UUID, UUID]]) -> list[pb.CardEntry]:
        """Each card comes with its scope, and they are read as one.

        A scope's own card is read for nobody, so it has only what every reader may see.
        """
        wanted = set(cards)
        fresh = [
            statement
            for scope_id, statement in self.changed
            if any((card, scope_id) in wanted for card in cards_of(statement))
        ]
        reader = {"reader": self.reading.reader_id, "scopes": self.reading.scope_ids, "as_of": None}
        for_card = (reader | {"reader": None}) if any(c == EVERYONE for c, _ in cards) else reader
        rows = await self.uow.rows(
            ENTRIES,
            **for_card,
            cards=[card for card, _ in cards],
            card_scopes=[scope_id for _, scope_id in cards],
            ids=[statement.id for statement in fresh],
            ranks=[rank_of(statement) for statement in fresh],
            most=self.most,
        )
        rows = list({row.id: row for row in rows}.values())[: self.most]

        async def read(ids: list[UUID]) -> list[pb.CardEntry]:
            return list(map(self._entry, await self.uow.rows(NAMED, **for_card, ids=ids)))

        disputed = [row.id for row in rows if row.has_rivals]
        return await with_rivals(self.uow, reader, list(map(self._entry, rows)), disputed, read)

    def _entry(self, row: Row) -> pb.CardEntry:
        return pb.CardEntry(
            type=pb.CANDIDATE_TYPE_KNOWLEDGE,
            id=str(row.id),
            text=row.statement,
            peer_key=subject_key_for(row, self.reading.reader_id),
            said_at=format_time(row.said_at, row.utc_offset) or "",
            last_said_at=format_time(row.last_said_at, row.utc_offset),
            relevant_from=format_time(row.relevant_from, row.utc_offset),
            relevant_until=format_time(row.relevant_until, row.utc_offset),
            state=enum_number(knowledge_pb2.State, row.state),
            source_message_ids=map(str, row.source_message_ids),
            source_document_ids=map(str, row.document_ids),
        )
