"""Reads the statements on a context's cards.

The card index stores only ids. Each statement's text and visibility are read now, so one that has
been withdrawn is never returned.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from memhouse.governance.v1 import knowledge_pb2
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.context.card_rows import CardKey, UnindexedStatement
from memhouse_projection.contradictions import add_contradictions
from memhouse_projection.indexing.cards import cards_of, rank_of
from memhouse_projection.item_reader import ItemRows, StatementRow
from memhouse_projection.items import EVERYONE, Item, ItemRow, ItemType
from memhouse_projection.search.search_view import SearchView
from memhouse_rpc.knowledge_message import subject_key_for
from memhouse_rpc.wire_values import enum_number, format_time


class CardReader:
    """Lists the cards of one request. It includes statements that no refresh has indexed yet."""

    def __init__(self, view: SearchView, rows: ItemRows, max_entries: int) -> None:
        assert rows.cards
        self.view, self.rows = view, rows.cards
        self.kinds: dict[str, str] = {}  # of the statements listed so far, by id
        self._max_entries, self._contradictions = max_entries, rows.contradictions
        self._statements = {row.id: row for row in rows.statements}
        self._ranked: dict[tuple[UUID, UUID], list[tuple[int, UUID]]] = defaultdict(list)
        for card, scope_id, rank, item_id in self.rows.entries:
            self._ranked[card, scope_id].append((rank, item_id))
        for new in self.rows.unindexed:
            statement = _item(new, self._statements[new.id])
            for card in cards_of(statement):
                self._ranked[card, new.scope_id].append((rank_of(statement), new.id))

    def statements(self, ids: Iterable[UUID]) -> list[pb.CardEntry]:
        """Those of these statements that were read, and pass the filter, in the same order."""
        wanted = filter(self.view.filters.allows, ids)
        return self._entries([each for each in wanted if each in self._statements])

    def entries(self, keys: Sequence[CardKey]) -> list[pb.CardEntry]:
        """The statements of these cards as one list, best first."""
        ranked = sorted((entry for key in keys for entry in self._ranked[key]), reverse=True)
        ids = list(dict.fromkeys(item_id for _, item_id in ranked))[: self._max_entries]
        return self._entries(ids, for_everyone=any(key.card == EVERYONE for key in keys))

    def _entries(self, ids: Sequence[UUID], *, for_everyone: bool = False) -> list[pb.CardEntry]:
        def contradicting(statement_id: UUID) -> pb.CardEntry | None:
            row = self._statements.get(statement_id)
            if not (row and self.view.filters.allows(row.id)):
                return None
            return self._entry(row) if row.is_for_everyone or not for_everyone else None

        entries = [self._entry(self._statements[each]) for each in ids]
        return add_contradictions(entries, self._contradictions, contradicting)

    def _entry(self, row: StatementRow) -> pb.CardEntry:
        self.kinds[statement_id := str(row.id)] = row.kind
        return pb.CardEntry(
            type=pb.CANDIDATE_TYPE_KNOWLEDGE,
            id=statement_id,
            text=row.statement,
            peer_key=subject_key_for(row, self.view.access.reader_id),
            said_at=format_time(row.said_at, row.utc_offset) or "",
            last_said_at=format_time(row.last_said_at, row.utc_offset),
            relevant_from=format_time(row.relevant_from, row.utc_offset),
            relevant_until=format_time(row.relevant_until, row.utc_offset),
            state=enum_number(knowledge_pb2.State, row.state),
            support=enum_number(knowledge_pb2.Support, row.support),
            note_by=enum_number(knowledge_pb2.NoteBy, row.note_by) if row.note_by else None,
            author_key=row.author_key,
            source_message_ids=map(str, row.source_message_ids),
            source_document_ids=map(str, row.document_ids),
        )


def _item(new: UnindexedStatement, row: StatementRow) -> Item:
    return Item.from_row(
        ItemRow(
            id=row.id,
            type=ItemType.KNOWLEDGE,
            text=row.statement,
            audience=new.audience,
            peer_id=new.peer_id,
            said_at=row.said_at,
            utc_offset=row.utc_offset,
            relevant_from=row.relevant_from,
            relevant_until=row.relevant_until,
            kind=row.kind,
            state=row.state,
            corroboration=new.corroboration,
            session_ids=new.session_ids,
            said_by=new.said_by,
            note_by=row.note_by,
            owner_id=new.owner_id,
            role=None,
        )
    )
