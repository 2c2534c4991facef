"""The statements that one pass shows to the model: those that changed, and their neighbours."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlalchemy import text

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_extraction.window import Peer
from memhouse_models.transport import compact
from memhouse_rpc.channels import Channels
from memhouse_rpc.wire_values import at_offset, format_time
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.failure_messages import raise_if_set
from memhouse_workers.job_failures import GiveUp
from memhouse_workers.runner import Job

log = logging.getLogger(__name__)

NEIGHBOURS = 8  # of each statement
LATEST_OF_A_SUBJECT = 20
LATEST_OF_AN_OWNER = 500
MOST_SOURCES = 5
FRAME_BYTES = 100  # for a statement's alias and its sources' aliases

STATEMENTS = text(f"""
    SELECT k.*, p.key, p.name, ARRAY(
        SELECT observation_id FROM governance.published_support
        WHERE knowledge_id = k.id ORDER BY 1 LIMIT {MOST_SOURCES}) AS source_ids
    FROM unnest(:ids ::uuid[]) WITH ORDINALITY AS wanted (id, place), LATERAL (
        SELECT id, subject_id, statement, state, last_said_at, utc_offset, relevant_from,
               relevant_until, owner_id, is_shared
        FROM governance.addressed_knowledge
        WHERE id = wanted.id AND scope_id = :scope_id AND derivation IS NULL
          AND (state IN ('active', 'needs_revalidation') OR outdated_at IS NOT NULL) LIMIT 1) k
    LEFT JOIN LATERAL (SELECT key, name FROM ingest.published_peers
                       WHERE id = k.subject_id LIMIT 1) p ON true
    ORDER BY place
""")


def _latest(whose: str) -> str:
    return f"""(SELECT id, subject_id, owner_id, state, outdated_at
                FROM governance.published_knowledge WHERE scope_id = :scope_id AND {whose}
                ORDER BY id DESC LIMIT {LATEST_OF_AN_OWNER})"""


# These may have no vectors yet, and in a small scope they are all that there is.
LATEST = text(f"""
    SELECT id FROM (
        SELECT id, row_number() OVER (PARTITION BY subject_id, owner_id ORDER BY id DESC) AS place
        FROM ({_latest("owner_id = :owner_id")} UNION ALL {_latest("owner_id IS NULL")}) k
        WHERE array_position(:subjects ::uuid[], subject_id) IS NOT NULL AND id <> ALL (:ids)
          AND (state IN ('active', 'needs_revalidation') OR outdated_at IS NOT NULL)) k
    WHERE place <= {LATEST_OF_A_SUBJECT} ORDER BY place, id DESC
""")


@dataclass(frozen=True, slots=True)
class Statement:
    id: UUID
    text: str
    subject: Peer | None
    said_at: datetime
    relevant_from: str | None
    relevant_until: str | None
    source_ids: tuple[UUID, ...]
    is_new: bool
    is_outdated: bool
    owner_id: UUID | None
    is_shared: bool

    @classmethod
    def of(cls, row: Row, *, is_new: bool) -> "Statement":
        return cls(
            row.id,
            row.statement,
            Peer(row.subject_id, row.key, row.name) if row.subject_id else None,
            at_offset(row.last_said_at, row.utc_offset),
            format_time(row.relevant_from, row.utc_offset),
            format_time(row.relevant_until, row.utc_offset),
            tuple(row.source_ids),
            is_new,
            is_outdated=row.state == "superseded",
            owner_id=row.owner_id,
            is_shared=row.is_shared,
        )

    @property
    def shown(self) -> dict[str, object]:
        fields = {
            "text": self.text,
            "subject": self.subject and (self.subject.name or self.subject.key),
            "said": self.said_at.date().isoformat(),
            "from": self.relevant_from and self.relevant_from[:10],
            "until": self.relevant_until and self.relevant_until[:10],
            "new": self.is_new,
        }
        return {name: value for name, value in fields.items() if value}

    @property
    def size(self) -> int:
        return len(compact(self.shown).encode()) + FRAME_BYTES


async def read_statements(
    uow: UnitOfWork, scope_id: UUID, ids: Iterable[UUID], *, is_new: bool
) -> list[Statement]:
    rows = await uow.rows(STATEMENTS, scope_id=scope_id, ids=list(ids))
    return [Statement.of(row, is_new=is_new) for row in rows]


def within(statements: Sequence[Statement], room: int) -> list[Statement]:
    """The first ones that fit in so many bytes."""
    return [each for each in statements if (room := room - each.size) >= 0]


async def nearest_to(channels: Channels, job: Job, new: Sequence[Statement]) -> list[UUID]:
    asked = {str(each.id) for each in new}
    request = pb.FindNeighboursRequest(knowledge_ids=sorted(asked), limit=NEIGHBOURS)
    found = await channels.call(request, pb.FindNeighboursResponse, job.token)
    raise_if_set(found.setback)
    for place, neighbour in enumerate(found.neighbours):
        if field := _faulty_field(neighbour, asked):
            log.warning("Run %s: retrieval candidate %d has a bad %s", job.run_id, place, field)
            raise GiveUp("malformed_candidate", "terminal")
    return [UUID(neighbour.id) for neighbour in found.neighbours]


def _faulty_field(neighbour: pb.Neighbour, asked: Collection[str]) -> str | None:
    try:
        UUID(neighbour.id)
    except ValueError:
        return "id"
    if neighbour.type != pb.CANDIDATE_TYPE_KNOWLEDGE:
        return "type"
    return None if neighbour.of_id in asked else "of_id"


async def read_around(
    uow: UnitOfWork, scope_id: UUID, new: Sequence[Statement], nearest: Sequence[UUID]
) -> list[Statement]:
    """The nearest in meaning come first, and then the latest about the same subjects.

    The new ones have one owner. Beside them, a model is shown only that owner's and shared ones.
    """
    new_ids, owner_id = [each.id for each in new], new[0].owner_id
    subjects = list({each.subject and each.subject.id for each in new})
    place = {"scope_id": scope_id, "owner_id": owner_id}
    latest = await uow.rows(LATEST, **place, subjects=subjects, ids=new_ids)
    ids = [i for i in dict.fromkeys([*nearest, *(row.id for row in latest)]) if i not in new_ids]
    around = await read_statements(uow, scope_id, ids, is_new=False)
    return [each for each in around if each.owner_id == owner_id or each.is_shared]
