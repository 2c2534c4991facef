"""Reads what a person has said of themselves in a scope, to compare their new words with."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from memhouse_extraction.own_statement import OwnStatement, UpdateCue
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

RECENT_STATEMENTS = 60  # read for every message
MAX_STATEMENTS = 5000  # read for a message that may change something
MAX_AWAITED_ATTEMPTS = 3  # an earlier message that keeps failing is not waited for


class Speaker(NamedTuple):
    """A person, in one scope."""

    id: UUID
    scope_id: UUID
    name: str


class StatementRow(NamedTuple):
    """A row of `governance.own_statements`, and the SQL type `routines.own_statement`."""

    person_id: UUID
    scope_id: UUID
    id: UUID
    subject_id: UUID | None
    statement: str
    kind: str
    sensitivity: str
    relevant_from: datetime | None
    relevant_until: datetime | None
    utc_offset: int
    last_said_at: datetime
    changed_at: datetime | None
    update_cue: UpdateCue | None
    outdated_at: datetime | None
    is_placed: bool
    message_id: UUID | None


def _select(condition: str) -> Query[StatementRow]:
    return Query(
        StatementRow,
        f"""
        SELECT k.*, CASE WHEN last_said_at = ANY (:times) THEN (
            SELECT observation_id FROM governance.published_support
            WHERE knowledge_id = k.id ORDER BY 1 DESC LIMIT 1) END AS message_id
        FROM unnest(:people ::uuid[], :scopes ::uuid[]) AS s (id, scope_id), LATERAL (
            SELECT * FROM governance.own_statements
            WHERE person_id = s.id AND scope_id = s.scope_id AND {condition}
            ORDER BY changed_at DESC LIMIT :limit) k
        """,
    )


SELECT_ONCE_PLACED = _select("changed_at IS NOT NULL")
SELECT_IN_ANY_STATE = _select("true")
SELECT_UPDATES_SINCE = _select(
    "changed_at <= :through AND update_cue IS NOT NULL AND last_said_at >= :said_at"
)
SELECT_BY_ID = _select("id = ANY (:ids)")
HAS_EARLIER_MESSAGE_PENDING = Statement(f"""
    SELECT true FROM ledger.outbox job JOIN ledger.runs r ON r.id = job.run_id, LATERAL (
        SELECT FROM ingest.published_messages
        WHERE id = r.id AND speaker_id = :speaker_id AND (occurred_at, id) < (:said_at, :id)
        LIMIT 1) earlier
    WHERE job.lane = 'ingest' AND r.scope_id = :scope_id
      AND r.attempt - r.snoozes <= {MAX_AWAITED_ATTEMPTS}
    LIMIT 1
""")


@dataclass(frozen=True, slots=True)
class Memory:
    """Some of a speaker's statements, the most recently changed first."""

    statements: Sequence[OwnStatement] = ()

    @property
    def through(self) -> datetime | None:
        """Their latest change. Governance tells by it whether anything has been stored since."""
        return max((each.changed_at for each in self.statements if each.changed_at), default=None)

    @property
    def may_be_partial(self) -> bool:
        return len(self.statements) >= RECENT_STATEMENTS


async def read_memories(
    uow: UnitOfWork,
    speakers: Collection[Speaker],
    times: Collection[datetime],
    limit: int,
    query: Query[StatementRow] = SELECT_ONCE_PLACED,
    **parameters: object,
) -> Mapping[Speaker, Memory]:
    """`times` are those of the messages that the statements are to be compared with."""
    speakers = list(set(speakers))
    people, scopes = [each.id for each in speakers], [each.scope_id for each in speakers]
    arguments = {"people": people, "scopes": scopes, "times": list(times), "limit": limit}
    rows = await uow.rows(query, **arguments, **parameters) if speakers else []
    return memories_of(speakers, rows)


def memories_of(speakers: Iterable[Speaker], rows: Iterable[StatementRow]) -> dict[Speaker, Memory]:
    by_ids: dict[tuple[UUID, UUID], list[StatementRow]] = defaultdict(list)
    for row in rows:
        by_ids[row[:2]].append(row)
    return {
        speaker: Memory([_statement(row, speaker) for row in by_ids[speaker.id, speaker.scope_id]])
        for speaker in set(speakers)
    }


@lru_cache
def _zone(utc_offset: int) -> timezone:
    return timezone(timedelta(seconds=utc_offset))


def _statement(row: StatementRow, speaker: Speaker) -> OwnStatement:
    """Fields go by position, which halves the time: each message reads sixty of these."""
    id_, subject_id, text, kind, sensitivity, start, end, utc_offset = row[2:10]
    said_at, changed_at, cue, outdated_at, is_placed, message_id = row[10:]
    zone = _zone(utc_offset)
    return OwnStatement(
        id_,
        message_id,
        text,
        speaker.name,
        subject_id is not None,
        kind,
        sensitivity,
        said_at.astimezone(zone),
        start and start.astimezone(zone),
        end and end.astimezone(zone),
        cue,
        is_placed,
        outdated_at,
        changed_at,
    )
