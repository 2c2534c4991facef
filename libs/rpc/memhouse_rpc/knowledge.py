"""Turns a row of governance's published knowledge into its message."""

from typing import Any

from sqlalchemy import Row

from memhouse.governance.v1 import knowledge_pb2 as pb
from memhouse_rpc.reading import Reading
from memhouse_rpc.values import format_time, number


def knowledge_message(row: Row[Any], reading: Reading) -> pb.Knowledge:
    return pb.Knowledge(
        id=str(row.id),
        statement=row.statement,
        subject_key=row.subject_key,
        scope_path=reading.paths[row.scope_id],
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
    )
