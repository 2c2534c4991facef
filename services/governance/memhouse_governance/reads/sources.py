"""A statement's sources, with the supporting words of those that the reader may read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.governance.v1 import explanation_pb2 as pb
from memhouse.wire.metadata import Metadata, metadata_to_proto
from memhouse_governance.knowledge.producer import ProducerRow
from memhouse_governance.knowledge.states import PLACED
from memhouse_governance.reads.visibility import PublishedKnowledge, Viewer
from memhouse_rpc.wire_values import enum_number, format_id, format_time
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

CONTEXT_CHARS = 300  # shown before and after the supporting words


@dataclass(slots=True)
class _SourceRow(ProducerRow):
    knowledge_id: UUID
    observation_id: UUID
    document_id: UUID | None
    basis: str
    span_start: int | None
    span_end: int | None
    withdrawn_at: datetime | None
    shows_span: bool  # its offsets would tell others how much private text is around it
    # The rest are None unless the viewer may read the source.
    occurred_at: datetime | None
    utc_offset: int | None
    page: int | None
    document_key: str | None
    speaker_key: str | None
    words: str | None
    before: str | None
    after: str | None


class _TaggedSource(NamedTuple):
    knowledge_id: UUID
    id: UUID
    tags: list[str] | None
    metadata: Metadata | None


_UNDER_REVIEW = """(k.id = ANY (:in_review)
                    OR (k.id = ANY (:with_rivals) AND governance.in_dispute(k.id)))"""
_READS_MESSAGE = """EXISTS (SELECT FROM ingest.messages_for(:reader, :scopes, NULL) f
                            WHERE f.id = observation_id)"""
_READS_DOCUMENT = """EXISTS (SELECT FROM ingest.documents_for(:reader, :scopes) d
                             WHERE d.id = p.document_id)"""
# A turn that is only context is listed only for those who may read it.
_LISTED = f"""governance.provenance WHERE knowledge_id = k.id AND CASE
    WHEN span_start IS NOT NULL OR document_id IS NOT NULL THEN true
    ELSE {_READS_MESSAGE} OR {_UNDER_REVIEW} END"""

COUNT_SOURCES = Query(
    int, f"SELECT (SELECT count(*) FROM {_LISTED}) FROM unnest(:ids ::uuid[]) AS k (id)"
)
# A curator sees the supporting words of a statement under review, but not the rest of its source.
SELECT_SOURCES = Query(
    _SourceRow,
    f"""
    SELECT p.*, CASE WHEN under_review OR is_readable THEN true
                     ELSE p.document_id IS NOT NULL AND {_READS_DOCUMENT} END AS shows_span,
           occurred_at, utc_offset, page, document_key, speaker_key,
           substr(CASE WHEN under_review
                       THEN governance.masked(stored, observation_id, start, true)
                       ELSE passage END, low + 1, span_end - span_start) AS words,
           CASE WHEN is_readable THEN right(substr(passage, 1, low), :around) END AS before,
           CASE WHEN is_readable THEN substr(passage, low + span_end - span_start + 1, :around)
           END AS after
    FROM unnest(:ids ::uuid[]) AS k (id), LATERAL (
        SELECT * FROM {_LISTED}
        ORDER BY span_start IS NULL, withdrawn_at IS NOT NULL, observation_id LIMIT :limit
    ) p, LATERAL (
        SELECT span_start IS NOT NULL AND {_UNDER_REVIEW} AS under_review
    ) review LEFT JOIN LATERAL (
        SELECT *, governance.masked(stored, observation_id, start) AS passage,
               (span_start - start)::integer AS low
        FROM (
            SELECT content AS stored, 0::bigint AS start,
                   CASE WHEN purpose IS NULL THEN {_READS_MESSAGE}
                        ELSE scope_id = ANY (:scopes) AND ingest.takes_part(:reader, session_id)
                   END AS is_readable,
                   occurred_at, utc_offset, NULL::integer AS page, NULL AS document_key,
                   -- An assistant's note is stored under its person, who did not say it.
                   (SELECT key FROM ingest.published_peers s WHERE s.id = speaker_id
                       AND (role = 'user' OR kind = 'agent')) AS speaker_key
            FROM ingest.published_messages WHERE id = observation_id AND p.document_id IS NULL
            UNION ALL
            SELECT string_agg(raw.text, E'\\n\\n' ORDER BY c.start), min(c.start),
                   {_READS_DOCUMENT},
                   occurred_at, utc_offset, min(c.page),
                   (SELECT key FROM ingest.published_documents d WHERE d.id = p.document_id), NULL
            FROM document.current_chunks c JOIN document.published_chunks raw USING (id)
            WHERE p.document_id IS NOT NULL
              AND id = ANY (document.chunks_spanning(observation_id, span_start, span_end))
            GROUP BY occurred_at, utc_offset
        ) source WHERE is_readable OR under_review
    ) shown ON true
    ORDER BY span_start IS NULL, withdrawn_at IS NOT NULL, observation_id
""",
)
SELECT_TAGS = Query(
    _TaggedSource,
    """
    SELECT knowledge_id, id, tags, metadata
    FROM unnest(:ids ::uuid[]) AS knowledge_id,
         LATERAL (SELECT * FROM governance.sources_for(:reader, :scopes, :curated, knowledge_id)
                  OFFSET 0) source
    WHERE id = ANY (:observations)
    """,
)


def _parameters(statements: Sequence[PublishedKnowledge], viewer: Viewer) -> dict[str, object]:
    # The words behind a deduction are those of its inputs, which are not in review.
    reviewed = [s for s in statements if s.scope_id in viewer.curated_scopes and not s.derivation]
    return viewer.parameters | {
        "ids": [statement.id for statement in statements],
        "in_review": [s.id for s in reviewed if s.awaits_review],
        "with_rivals": [s.id for s in reviewed if s.has_rivals and s.state in PLACED],
    }


async def count_sources(uow: UnitOfWork, statement: PublishedKnowledge, viewer: Viewer) -> int:
    """How many `load_sources` would list without a limit."""
    return await uow.one(COUNT_SOURCES, **_parameters([statement], viewer))


async def load_sources(
    uow: UnitOfWork, statements: Sequence[PublishedKnowledge], viewer: Viewer, limit: int
) -> dict[UUID, list[pb.Source]]:
    """Up to `limit` sources of each statement, by the statement's id."""
    parameters = _parameters(statements, viewer)
    rows = await uow.rows(SELECT_SOURCES, **parameters, limit=limit, around=CONTEXT_CHARS)
    observations = [row.observation_id for row in rows]
    tagged = await uow.rows(SELECT_TAGS, **parameters, observations=observations)
    tags_by_source = {(each.knowledge_id, each.id): each for each in tagged}
    sources = defaultdict(list)
    for row in rows:
        tags = tags_by_source.get((row.knowledge_id, row.observation_id))
        sources[row.knowledge_id].append(_source(row, tags))
    return sources


def _source(row: _SourceRow, tagged: _TaggedSource | None) -> pb.Source:
    observation = "version_id" if row.document_id else "message_id"
    span = pb.Span(start=row.span_start or 0, end=row.span_end or 0)
    source = pb.Source(
        document_id=format_id(row.document_id),
        basis=enum_number(pb.Basis, row.basis),
        span=span if row.span_end and row.shows_span else None,
        only_context=row.span_start is None,
        withdrawn=bool(row.withdrawn_at),
        producer=row.producer() if row.provider else None,
        words=row.words,
        before=row.before,
        after=row.after,
        said_at=format_time(row.occurred_at, row.utc_offset or 0),
        speaker_key=row.speaker_key,
        document_key=row.document_key,
        page=row.page,
        tags=tagged.tags if tagged else None,
        metadata=metadata_to_proto(tagged.metadata if tagged else None),
    )
    setattr(source, observation, str(row.observation_id))
    return source
