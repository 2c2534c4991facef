"""Builds the response's candidates from the ranked items' rows."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from uuid import UUID

from memhouse.governance.v1 import knowledge_pb2
from memhouse.ingest.v1 import ingest_pb2
from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_models.passages import PASSAGE_CHARS, search_passage_spans
from memhouse_projection.contradictions import add_contradictions
from memhouse_projection.item_reader import ChunkRow, ItemRows, MessageRow, StatementRow
from memhouse_projection.items import EntryType
from memhouse_projection.result_tags import add_tags
from memhouse_projection.search.retrieval import Match
from memhouse_projection.search.search_view import SearchView
from memhouse_rpc.knowledge_message import subject_key_for
from memhouse_rpc.read_access import ReadAccess
from memhouse_rpc.wire_values import enum_number, format_time

_ONLY_MASKS = re.compile(r"\s*█\W*")


def results_of(
    view: SearchView, matches: Sequence[Match], rows: ItemRows, limit: int
) -> list[pb.Candidate]:
    """A later statement that contradicts a result is put before it, even if it did not match."""
    access, filters = view.access, view.filters
    statements = {row.id: row for row in rows.statements}
    messages, chunks = {row.id: row for row in rows.messages}, {row.id: row for row in rows.chunks}

    def of_match(match: Match) -> pb.Candidate | None:
        if message := messages.get(match.id):
            return _message(message, access, match.score, match.passage)
        if statement := statements.get(match.id):
            return _statement(statement, access, match.score)
        chunk = chunks.get(match.id)
        return _chunk(chunk, access, match.score) if chunk else None

    def contradicting(statement_id: UUID) -> pb.Candidate | None:
        is_wanted = EntryType.KNOWLEDGE in filters.types and filters.allows(statement_id)
        statement = statements.get(statement_id)
        return _statement(statement, access, 0) if statement and is_wanted else None

    found = [c for c in map(of_match, matches) if c and not _ONLY_MASKS.fullmatch(c.text)]
    found = add_contradictions(found, rows.contradictions, contradicting)
    if rows.contradictions:
        for after, before in pairwise(reversed(found)):  # keep the scores in descending order
            before.score = max(before.score, after.score)
    if rows.tags:
        add_tags(found[:limit], rows.tags)
    return found[:limit]


def _passage_span(text: str, position: int) -> tuple[int, int]:
    if len(text) <= PASSAGE_CHARS:
        return 0, len(text)
    return [(0, 0), *islice(search_passage_spans(text), position + 1)][-1]


def _statement(row: StatementRow, access: ReadAccess, score: float) -> pb.Candidate:
    return pb.Candidate(
        type=pb.CANDIDATE_TYPE_KNOWLEDGE,
        id=str(row.id),
        text=row.statement,
        score=score,
        source_message_ids=map(str, row.source_message_ids),
        source_document_ids=map(str, row.document_ids),
        scope_path=access.path_of(row.scope_id),
        peer_key=subject_key_for(row, access.reader_id),
        said_at=format_time(row.said_at, row.utc_offset) or "",
        last_said_at=format_time(row.last_said_at, row.utc_offset),
        state=enum_number(knowledge_pb2.State, row.state),
        support=enum_number(knowledge_pb2.Support, row.support),
        note_by=enum_number(knowledge_pb2.NoteBy, row.note_by) if row.note_by else None,
        author_key=row.author_key,
    )


def _message(row: MessageRow, access: ReadAccess, score: float, passage: int) -> pb.Candidate:
    (start, end), message_id = _passage_span(row.content, passage), str(row.id)
    return pb.Candidate(
        type=pb.CANDIDATE_TYPE_MESSAGE,
        id=message_id,
        text=row.content[start:end],
        start=start,
        end=end,
        role=enum_number(ingest_pb2.Role, row.role),
        score=score,
        source_message_ids=[message_id],
        scope_path=access.path_of(row.scope_id),
        peer_key=row.speaker_key,
        peer_name=row.speaker_name,
        said_at=format_time(row.occurred_at, row.utc_offset) or "",
    )


def _chunk(row: ChunkRow, access: ReadAccess, score: float) -> pb.Candidate:
    return pb.Candidate(
        type=pb.CANDIDATE_TYPE_CHUNK,
        id=str(row.id),
        text=row.text,
        score=score,
        source_document_ids=[str(row.document_id)],
        document_key=row.document_key,
        page=row.page,
        heading=row.heading,
        ocr=row.ocr,
        scope_path=access.path_of(row.scope_id),
        said_at=format_time(row.occurred_at, row.utc_offset) or "",
    )
