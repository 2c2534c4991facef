"""The SQL with which a journal locks and writes statements, and appends their history."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, NamedTuple
from uuid import UUID

from memhouse_governance.journal.admissions import ADMISSION_COLUMNS, split_admissions
from memhouse_governance.knowledge.producer import PRODUCER_COLUMNS
from memhouse_governance.knowledge.rows import ARRAY_COLUMNS, INSERTED_COLUMNS, StoredKnowledge
from memhouse_governance.knowledge.statement import Knowledge
from memhouse_jobs.dream_runs import latest_change
from memhouse_store.bulk_insert import array_literal
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class ScopeChanged(NamedTuple):
    """An event: the last change for dream-time that one update made in a scope."""

    scope_id: UUID
    changed_at: datetime
    knowledge_id: UUID
    since_begin: timedelta  # from the start of the transaction, which a run's delay counts from


class Changes(NamedTuple):
    """Statements in their final form, and the rows of their history that lead there."""

    statements: Sequence[Knowledge]
    for_dream: Collection[UUID]  # these are marked for their scope's next dream pass
    decisions: Sequence[Mapping[str, Any]]
    events: Sequence[Mapping[str, Any]]


@dataclass(slots=True)
class _UpsertedRow(StoredKnowledge):
    changed_at: datetime | None
    since_begin: timedelta | None


class _Rows:
    """Rows that a statement takes as one array for each column, under names of their own."""

    def __init__(self, prefix: str, **columns: str) -> None:
        self._parameters = {name: f"{prefix}_{name}" for name in columns}
        self.names = ", ".join(columns)
        # Unlike `FROM unnest(...)`, this copies no array into a table first.
        self.select = "SELECT " + ", ".join(
            f"unnest(:{prefix}_{name} ::{kind}[]) AS {name}" for name, kind in columns.items()
        )

    def arrays(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
        return {each: [row[name] for row in rows] for name, each in self._parameters.items()}


TEXT_COLUMNS = {
    "identity": "bytea",
    "statement": "text",
    "relevant_from": "timestamptz",
    "relevant_until": "timestamptz",
    "utc_offset": "integer",
    "update_cue": "text",
}
PROVENANCE_COLUMNS = {
    "knowledge_id": "uuid",
    "observation_id": "uuid",
    "document_id": "uuid",
    "span_start": "integer",
    "span_end": "integer",
    **PRODUCER_COLUMNS,
}
UPDATED_COLUMNS = {
    "state": "text",
    "target": "text",
    "sensitivity": "text",
    "evidence": "text",
    "support": "text",
    "confidence": "float8",
    "said_at": "timestamptz",
    "last_said_at": "timestamptz",
    "corroboration": "integer",
    "revision": "integer",
    "approved_target": "text",
    "deferred_until": "timestamptz",
    "revalidate_after": "timestamptz",
    "expires_at": "timestamptz",
    "shared_in": "uuid",
    "replaced_by": "uuid",
    "succession": "text",
    "outdated_by": "uuid",
    "outdated_at": "timestamptz",
    "owner_id": "uuid",
    "mask_reason": "text",
    "forgotten_at": "timestamptz",
    **dict.fromkeys(("follow_up", "examined", "is_input", "has_rivals", "in_doubt"), "boolean"),
}
# A dream pass reads a scope's changes under its exclusive lock, in the order of `changed_at`. A new
# value is later than the scope's watermark and its latest change, so no pass can skip it, however
# late it commits, and even if the clock has gone back.
_NEXT_CHANGED_AT = f"""(
    SELECT greatest(statement_timestamp(), max(changed_at) + interval '1 microsecond')
    FROM unnest(:dream_scope_ids ::uuid[]) AS s (id), LATERAL (
        ({latest_change("s.id")}) UNION ALL
        SELECT changed_at, knowledge_id FROM governance.watermarks WHERE scope_id = s.id) latest)"""
_SETS = dict.fromkeys(ARRAY_COLUMNS, "text")
_NEW_COLUMNS = INSERTED_COLUMNS | UPDATED_COLUMNS
_UPDATED = _Rows("k", id="uuid", for_dream="boolean", **UPDATED_COLUMNS, **_SETS)
_NEW = _Rows("k", for_dream="boolean", **TEXT_COLUMNS, **_NEW_COLUMNS, **_SETS)
_PROVENANCE = _Rows("p", **PROVENANCE_COLUMNS)
_DECISIONS = _Rows(
    "d",
    knowledge_id="uuid",
    id="uuid",
    gate="text",
    verdict="text",
    reason="text",
    target="text",
    rule_id="uuid",
    actor="text",
    note="text",
    revision="integer",
    event_id="uuid",
    state_before="text",
    state_after="text",
)
_ADMISSIONS = _Rows("a", **ADMISSION_COLUMNS)
_EVENTS = _Rows(
    "e",
    knowledge_id="uuid",
    id="uuid",
    from_state="text",
    to_state="text",
    cause="text",
    revision="integer",
    decision_id="uuid",
)


def _append(table: str, rows: _Rows, condition: str = "true") -> str:
    return f"""{table} AS (
        INSERT INTO governance.{table} ({rows.names})
        SELECT * FROM ({rows.select}) given WHERE {condition})"""


def _append_history(condition: str = "true") -> str:
    tables = {"admissions": _ADMISSIONS, "decision_rows": _DECISIONS, "state_changes": _EVENTS}
    return ", ".join(_append(table, rows, condition) for table, rows in tables.items())


UPDATE_STATEMENTS = Query(
    ScopeChanged,
    f"""
    WITH updated AS (
        UPDATE governance.knowledge k
        SET {", ".join(f"{name} = u.{name}" for name in UPDATED_COLUMNS)},
            {", ".join(f"{name} = u.{name} ::{kind}[]" for name, kind in ARRAY_COLUMNS.items())},
            changed_at = CASE WHEN u.for_dream THEN {_NEXT_CHANGED_AT} ELSE k.changed_at END
        FROM ({_UPDATED.select}) u
        WHERE k.id = u.id AND k.id = ANY (:k_id)
        RETURNING for_dream, k.scope_id, k.changed_at, k.id
    ), {_append_history()}
    SELECT DISTINCT ON (scope_id)
           scope_id, changed_at, id AS knowledge_id, changed_at - now() AS since_begin
    FROM updated WHERE for_dream ORDER BY scope_id, id DESC
    """,
)
# A row that is already there keeps its own id. IS TRUE has the ids hashed, and not joined.
_IS_NEW = "(knowledge_id IN (SELECT id FROM upserted)) IS TRUE"
# The update also locks and returns a statement that is already there.
INSERT_STATEMENTS = Query(
    _UpsertedRow,
    f"""
    WITH upserted AS (
        INSERT INTO governance.knowledge AS k (
            {", ".join([*TEXT_COLUMNS, *_NEW_COLUMNS, *ARRAY_COLUMNS])}, changed_at)
        SELECT {", ".join([*TEXT_COLUMNS, *_NEW_COLUMNS])},
               {", ".join(f"{name} ::{kind}[]" for name, kind in ARRAY_COLUMNS.items())},
               CASE WHEN for_dream THEN {_NEXT_CHANGED_AT} END
        FROM ({_NEW.select}) given
        ON CONFLICT (identity, account_id)
        DO UPDATE SET update_cue = coalesce(excluded.update_cue, k.update_cue)
        RETURNING k.*
    ), {_append("provenance", _PROVENANCE, _IS_NEW)}, {_append_history(_IS_NEW)}
    SELECT *, changed_at - now() AS since_begin FROM upserted
    """,
)
# Every writer locks rows in the order of their identities, which prevents deadlocks.
LOCK_STATEMENTS = Query(
    StoredKnowledge,
    "SELECT * FROM governance.knowledge WHERE id = ANY (:ids) ORDER BY identity FOR UPDATE",
)


async def update_statements(uow: UnitOfWork, changes: Changes) -> None:
    rows = [_row(each, ("id", *UPDATED_COLUMNS), changes) for each in changes.statements]
    for event in await uow.rows(UPDATE_STATEMENTS, **_UPDATED.arrays(rows), **_history(changes)):
        uow.publish(event)


async def insert_statements(
    uow: UnitOfWork,
    changes: Changes,
    texts: Sequence[Mapping[str, Any]],
    provenance: Sequence[Mapping[str, Any]],
) -> dict[bytes, Knowledge]:
    """Write those whose identity is free. Lock and return the statements that have the others'.

    `texts` has each one's id and `TEXT_COLUMNS`, sorted by identity.
    """
    by_id = {each.id: each for each in changes.statements}
    rows = [_row(by_id[text["id"]], _NEW_COLUMNS, changes) | dict(text) for text in texts]
    upserted = await uow.rows(
        INSERT_STATEMENTS,
        **_NEW.arrays(rows),
        **_PROVENANCE.arrays(provenance),
        **_history(changes),
    )
    last_changes = {
        row.scope_id: ScopeChanged(row.scope_id, row.changed_at, row.id, row.since_begin)
        for row in sorted(upserted, key=attrgetter("id"))
        if row.id in by_id and row.changed_at and row.since_begin is not None
    }
    for event in last_changes.values():
        uow.publish(event)
    return {row.identity: row.to_knowledge() for row in upserted if row.id not in by_id}


def _row(knowledge: Knowledge, columns: Iterable[str], changes: Changes) -> dict[str, Any]:
    row = {name: getattr(knowledge, name) for name in columns}
    for name in ARRAY_COLUMNS:
        row[name] = array_literal(sorted(map(str, getattr(knowledge, name))))
    return row | {"for_dream": knowledge.id in changes.for_dream}


def _history(changes: Changes) -> dict[str, list[Any]]:
    """A decision's lifecycle event goes into its row. The view `lifecycle_events` has them all."""
    events = {
        e["decision_id"]: {
            "event_id": e["id"],
            "state_before": e["from_state"],
            "state_after": e["to_state"],
        }
        for e in changes.events
    }
    admissions, decisions = split_admissions([{**d, **events[d["id"]]} for d in changes.decisions])
    return {
        **_ADMISSIONS.arrays(admissions),
        **_DECISIONS.arrays(decisions),
        **_EVENTS.arrays([each for each in changes.events if not each["decision_id"]]),
        "dream_scope_ids": list(
            {k.scope_id for k in changes.statements if k.id in changes.for_dream}
        ),
    }
