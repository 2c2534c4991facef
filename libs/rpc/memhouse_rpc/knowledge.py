"""Turns a row of governance's published knowledge into its message."""

from uuid import UUID

from memhouse.governance.v1 import knowledge_pb2 as pb
from memhouse_rpc.reading import Reading
from memhouse_rpc.values import format_time, number
from memhouse_store.statements import Row


def subject_key_for(statement: Row, reader_id: UUID | None) -> str | None:
    key: str | None = statement.subject_key
    return key if statement.key_shown_to is None or reader_id in statement.key_shown_to else None


def knowledge_message(row: Row, reading: Reading) -> pb.Knowledge:
    awaits = {pb.AWAITED_REVIEW: row.awaits_review, pb.AWAITED_CONSENT: row.awaits_consent}
    return pb.Knowledge(
        id=str(row.id),
        statement=row.statement,
        subject_key=subject_key_for(row, reading.reader_id),
        scope_path=reading.path_of(row.scope_id),
        state=number(pb.State, row.state),
        kind=number(pb.Kind, row.kind),
        evidence=number(pb.Evidence, row.evidence),
        confidence=row.confidence,
        sensitivity=number(pb.Sensitivity, row.sensitivity),
        target=number(pb.Target, row.target),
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
        approved_target=row.approved_target and number(pb.Target, row.approved_target),
        last_said_at=format_time(row.last_said_at, row.utc_offset) or "",
        derivation=row.derivation and number(pb.Derivation, row.derivation),
        shared=row.is_shared,
        outdated_at=format_time(row.outdated_at, row.utc_offset),
    )
