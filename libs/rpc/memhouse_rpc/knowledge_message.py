"""Turns rows of governance's published knowledge into their messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol
from uuid import UUID

from memhouse.governance.v1 import knowledge_pb2 as pb
from memhouse.wire.metadata import Metadata, metadata_to_proto
from memhouse_rpc.item_filter import statement_tag_columns
from memhouse_rpc.read_access import ReadAccess
from memhouse_rpc.wire_values import enum_number, format_time
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


@dataclass(slots=True)
class KnowledgeRow:
    """The columns of `governance.published_knowledge` that the API shows.

    A query that needs more of the view's columns declares a subclass.
    """

    id: UUID
    scope_id: UUID
    statement: str
    subject_key: str | None
    key_shown_to: list[UUID] | None  # the only readers who are told `subject_key`, if not all
    state: str
    kind: str
    evidence: str
    support: str
    confidence: float
    sensitivity: str
    target: str
    approved_target: str | None
    derivation: str | None
    note_by: str | None
    author_key: str | None
    is_shared: bool
    awaits_review: bool
    awaits_consent: bool
    corroboration: int
    revision: int
    source_message_ids: list[UUID]
    document_ids: list[UUID]
    utc_offset: int
    relevant_from: datetime | None
    relevant_until: datetime | None
    created_at: datetime
    last_said_at: datetime | None
    revalidate_after: datetime | None
    expires_at: datetime | None
    outdated_at: datetime | None


class Inherited(NamedTuple):
    """What a statement has from the sources that its reader may see."""

    tags: list[str]
    metadata: Metadata


SELECT_INHERITED = Query(
    Inherited,
    f"""
    SELECT {statement_tag_columns("k", ":curated")}
    FROM unnest(:ids ::uuid[]) WITH ORDINALITY AS k (id, place) ORDER BY place
    """,
)


class HasSubject(Protocol):
    """A row that names a statement's subject, and says who may be told."""

    @property
    def subject_key(self) -> str | None: ...
    @property
    def key_shown_to(self) -> list[UUID] | None: ...


def subject_key_for(row: HasSubject, reader_id: UUID | None) -> str | None:
    """The subject's key, unless this reader must not learn that such a Peer exists."""
    return row.subject_key if row.key_shown_to is None or reader_id in row.key_shown_to else None


async def knowledge_messages(
    uow: UnitOfWork, rows: Sequence[KnowledgeRow], access: ReadAccess, curated: Sequence[UUID] = ()
) -> list[pb.Knowledge]:
    """Each row's message, with the tags and metadata that it inherits for this reader.

    `curated` are the scopes in which the reader reviews statements.
    """
    if not rows:
        return []
    inherited = await uow.rows(
        SELECT_INHERITED,
        ids=[row.id for row in rows],
        reader=access.reader_id,
        scopes=access.scope_ids,
        curated=curated,
    )
    return [knowledge_message(row, each, access) for row, each in zip(rows, inherited, strict=True)]


def knowledge_message(row: KnowledgeRow, inherited: Inherited, access: ReadAccess) -> pb.Knowledge:
    awaits = {pb.AWAITED_REVIEW: row.awaits_review, pb.AWAITED_CONSENT: row.awaits_consent}
    return pb.Knowledge(
        id=str(row.id),
        statement=row.statement,
        subject_key=subject_key_for(row, access.reader_id),
        scope_path=access.path_of(row.scope_id),
        state=enum_number(pb.State, row.state),
        kind=enum_number(pb.Kind, row.kind),
        evidence=enum_number(pb.Evidence, row.evidence),
        support=enum_number(pb.Support, row.support),
        confidence=row.confidence,
        sensitivity=enum_number(pb.Sensitivity, row.sensitivity),
        target=enum_number(pb.Target, row.target),
        relevant_from=format_time(row.relevant_from, row.utc_offset),
        relevant_until=format_time(row.relevant_until, row.utc_offset),
        corroboration=row.corroboration,
        source_message_ids=map(str, row.source_message_ids),
        source_document_ids=map(str, row.document_ids),
        created_at=row.created_at.isoformat(),
        revalidate_after=format_time(row.revalidate_after),
        expires_at=format_time(row.expires_at),
        revision=row.revision,
        awaits=[awaited for awaited, waiting in awaits.items() if waiting],
        approved_target=enum_number(pb.Target, row.approved_target)
        if row.approved_target
        else None,
        last_said_at=format_time(row.last_said_at, row.utc_offset) or "",
        derivation=enum_number(pb.Derivation, row.derivation) if row.derivation else None,
        note_by=enum_number(pb.NoteBy, row.note_by) if row.note_by else None,
        author_key=row.author_key,
        shared=row.is_shared,
        outdated_at=format_time(row.outdated_at, row.utc_offset),
        tags=inherited.tags,
        metadata=metadata_to_proto(inherited.metadata),
    )
