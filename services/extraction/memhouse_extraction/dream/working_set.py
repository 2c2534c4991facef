"""The statements that one pass shows to the model: those that changed, and their neighbours."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_extraction.window import Peer
from memhouse_models.prompt import estimate_tokens
from memhouse_models.transport import compact
from memhouse_rpc.channels import Channels
from memhouse_rpc.wire_values import at_offset, format_time
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.failure_protos import raise_if_set
from memhouse_workers.job_failures import GiveUp
from memhouse_workers.runner import Job

log = logging.getLogger(__name__)

NEIGHBOURS_PER_STATEMENT = 8
MAX_RECENT_PER_SUBJECT = 20
MAX_RECENT_PER_OWNER = 500
MAX_SOURCES = 5
OVERHEAD_TOKENS = 35  # for a statement's alias and its sources' aliases


class StatementRow(NamedTuple):
    """A statement, with its subject's key and name and a few of its sources."""

    id: UUID
    subject_id: UUID | None
    statement: str
    state: str
    last_said_at: datetime
    utc_offset: int
    relevant_from: datetime | None
    relevant_until: datetime | None
    owner_id: UUID | None
    is_shared: bool
    key: str | None
    name: str | None
    source_ids: list[UUID]


SELECT_STATEMENTS = Query(
    StatementRow,
    f"""
    SELECT k.*, p.key, p.name, ARRAY(
        SELECT observation_id FROM governance.published_support
        WHERE knowledge_id = k.id ORDER BY 1 LIMIT {MAX_SOURCES}) AS source_ids
    FROM unnest(:ids ::uuid[]) WITH ORDINALITY AS wanted (id, place), LATERAL (
        SELECT id, subject_id, statement, state, last_said_at, utc_offset, relevant_from,
               relevant_until, owner_id, is_shared
        FROM governance.addressed_knowledge
        WHERE id = wanted.id AND scope_id = :scope_id AND derivation IS NULL
          AND (state IN ('active', 'needs_revalidation') OR outdated_at IS NOT NULL) LIMIT 1) k
    LEFT JOIN LATERAL (SELECT key, name FROM ingest.published_peers
                       WHERE id = k.subject_id LIMIT 1) p ON true
    ORDER BY place
""",
)


def _recent_sql(owner_condition: str) -> str:
    return f"""(SELECT id, subject_id, owner_id, state, outdated_at
                FROM governance.published_knowledge WHERE scope_id = :scope_id AND {owner_condition}
                ORDER BY id DESC LIMIT {MAX_RECENT_PER_OWNER})"""


# Recent statements about the same subjects. Vector search misses those that are not yet indexed,
# and in a small scope that may be all of them.
SELECT_RECENT_IDS = Query(
    UUID,
    f"""
    SELECT id FROM (
        SELECT id, row_number() OVER (PARTITION BY subject_id, owner_id ORDER BY id DESC) AS place
        FROM ({_recent_sql("owner_id = :owner_id")} UNION ALL {_recent_sql("owner_id IS NULL")}) k
        WHERE array_position(:subjects ::uuid[], subject_id) IS NOT NULL AND id <> ALL (:ids)
          AND (state IN ('active', 'needs_revalidation') OR outdated_at IS NOT NULL)) k
    WHERE place <= {MAX_RECENT_PER_SUBJECT} ORDER BY place, id DESC
""",
)


@dataclass(frozen=True, slots=True)
class WorkingStatement:
    """A statement in a working set. `is_new` marks those of the pass's delta."""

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
    def of(cls, row: StatementRow, *, is_new: bool) -> "WorkingStatement":
        return cls(
            row.id,
            row.statement,
            Peer(row.subject_id, row.key, row.name)
            if row.subject_id and row.key is not None
            else None,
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
    def prompt_fields(self) -> dict[str, object]:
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
    def tokens(self) -> int:
        """About how many tokens it takes in a prompt."""
        return estimate_tokens(compact(self.prompt_fields)) + OVERHEAD_TOKENS


async def read_statements(
    uow: UnitOfWork, scope_id: UUID, ids: Iterable[UUID], *, is_new: bool
) -> list[WorkingStatement]:
    rows = await uow.rows(SELECT_STATEMENTS, scope_id=scope_id, ids=list(ids))
    return [WorkingStatement.of(row, is_new=is_new) for row in rows]


def fit_to_size(statements: Sequence[WorkingStatement], max_tokens: int) -> list[WorkingStatement]:
    """The longest prefix of the statements that fits in `max_tokens`."""
    return [each for each in statements if (max_tokens := max_tokens - each.tokens) >= 0]


async def find_nearest(channels: Channels, job: Job, new: Sequence[WorkingStatement]) -> list[UUID]:
    """Ask projection for the statements that are closest in meaning to these."""
    asked = {str(each.id) for each in new}
    request = pb.FindNeighboursRequest(knowledge_ids=sorted(asked), limit=NEIGHBOURS_PER_STATEMENT)
    found = await channels.call(request, pb.FindNeighboursResponse, job.token)
    raise_if_set(found.setback)
    for index, neighbour in enumerate(found.neighbours):
        if field := _invalid_field(neighbour, asked):
            log.warning("Run %s: retrieval candidate %d has a bad %s", job.run_id, index, field)
            raise GiveUp("malformed_candidate", "terminal")
    return [UUID(neighbour.id) for neighbour in found.neighbours]


def _invalid_field(neighbour: pb.Neighbour, asked: Collection[str]) -> str | None:
    try:
        UUID(neighbour.id)
    except ValueError:
        return "id"
    if neighbour.type != pb.CANDIDATE_TYPE_KNOWLEDGE:
        return "type"
    return None if neighbour.of_id in asked else "of_id"


async def read_related(
    uow: UnitOfWork, scope_id: UUID, new: Sequence[WorkingStatement], nearest: Sequence[UUID]
) -> list[WorkingStatement]:
    """Read the statements to show beside the new ones: the nearest, then the most recent.

    The new ones all have the same owner. Only that owner's and shared statements are returned.
    """
    new_ids, owner_id = [each.id for each in new], new[0].owner_id
    subjects = list({each.subject and each.subject.id for each in new})
    recent = await uow.rows(
        SELECT_RECENT_IDS, scope_id=scope_id, owner_id=owner_id, subjects=subjects, ids=new_ids
    )
    ids = [i for i in dict.fromkeys([*nearest, *recent]) if i not in new_ids]
    related = await read_statements(uow, scope_id, ids, is_new=False)
    return [each for each in related if each.owner_id == owner_id or each.is_shared]
