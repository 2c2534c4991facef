"""Reports how complete each of an Account's indexes is, and what has failed."""

from typing import NamedTuple
from uuid import UUID

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_jobs import runs
from memhouse_jobs.kinds import JobKind
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.failures import ModelFailure, RepairableFailure
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.indexing.rebuild import ALL_SCOPES
from memhouse_projection.indexing.stages import STAGES_BY_PLAN
from memhouse_store import scopes
from memhouse_store.database import Store
from memhouse_store.sql import Query

VECTORS = "vectors"  # what the API calls the current embedder's index


class _Progress(NamedTuple):
    name: str
    done: int
    total: int


class _Failure(NamedTuple):
    error_class: str
    failed: bool  # else it is being retried


# While a rebuild is due, nothing counts as done.
SELECT_PROGRESS = Query(
    _Progress,
    f"""
    WITH indexed AS MATERIALIZED (
        SELECT s.id, feed, name, CASE
            WHEN s.id IN (SELECT scope_id FROM projection.due_rebuilds) OR EXISTS (
                SELECT FROM ledger.outbox WHERE run_id = :rebuild) THEN 0
            ELSE reached END AS seq
        FROM {ALL_SCOPES} s,
             unnest(:plans ::text[], :feeds ::text[], :names ::text[], :indexes ::text[])
                 AS k (plan, feed, name, index),
             LATERAL (SELECT coalesce(max(seq), 0) AS reached FROM projection.cursors c
                      WHERE c.scope_id = s.id AND c.feed = k.feed AND c.index = k.index) position
        WHERE k.plan = {runs.latest_plan("s.id")}
    ), changed AS (
        SELECT scope_id AS id, feed, max(seq) AS seq FROM ledger.arrivals
        GROUP BY scope_id, feed, resource_id)
    SELECT name, count(*) FILTER (WHERE changed.seq <= indexed.seq) AS done, count(*) AS total
    FROM indexed JOIN changed USING (id, feed) GROUP BY name
    """,
)
# A failed refresh is not reported once its scope has a later one, which does the same work.
SELECT_FAILURE = Query(
    _Failure,
    """
    SELECT last_error_class AS error_class, given_up AS failed
    FROM ledger.runs r
    WHERE id = ANY (ARRAY(SELECT run_id FROM ledger.outbox WHERE lane = 'projection'
                          UNION ALL SELECT id FROM ledger.runs WHERE given_up))
      AND lane = 'projection' AND last_error_class IS NOT NULL
      AND NOT EXISTS (SELECT FROM ledger.runs later WHERE later.kind = 'refresh'
                      AND later.scope_id = r.scope_id AND later.created_at > r.created_at)
    ORDER BY failed DESC LIMIT 1
    """,
)
# Live refreshes go on for as long as messages come, so they do not count.
IS_REBUILDING = Query(
    bool,
    """
    SELECT EXISTS (SELECT FROM projection.due_rebuilds) OR EXISTS (
        SELECT FROM ledger.outbox JOIN ledger.runs r ON r.id = run_id
        WHERE r.lane IN ('projection', 'portability')
          AND (kind <> 'refresh' OR r.priority = 'backfill'))
    """,
)
# Scopes in which at least three items, and a tenth of all, are not English. A private scope is
# left out, since the language of its text is for its members to know.
SELECT_NOT_ENGLISH = Query(
    str,
    """
    SELECT path FROM ingest.published_scopes
    JOIN (SELECT scope_id AS id FROM projection.recall_documents WHERE words > 0 GROUP BY scope_id
          HAVING count(*) FILTER (WHERE NOT is_english) >= greatest(3, count(*) / 10.0)) s
        USING (id)
    WHERE NOT ingest.is_private(id) ORDER BY path LIMIT 100
    """,
)


async def list_indexes(
    store: Store, embedding: EmbeddingClient, account_id: UUID
) -> pb.ListIndexesResponse:
    embedder, embedder_failure, english_only = None, None, False
    try:
        space = await embedding.space(CallOrigin(account_id))
        embedder, english_only = space.identity, space.english_only
    except ModelFailure as error:
        embedder_failure = _Failure(error.error_class, isinstance(error, RepairableFailure))
    cursors = [
        (plan, feed, name, embedder if name == VECTORS else stage.index.name)
        for plan, stages in STAGES_BY_PLAN.items()
        for stage in stages
        for name in (stage.part or stage.index.name, *[VECTORS] * stage.embeds)
        for feed in stage.feeds
    ]
    plans, feeds, names, indexes = zip(*cursors, strict=True)
    async with store.unit_of_work(account_id) as uow:
        rebuilding = await uow.one(IS_REBUILDING)
        rows = await uow.rows(
            SELECT_PROGRESS,
            root=scopes.id_of(account_id, scopes.ROOT),
            rebuild=runs.singleton(account_id, JobKind.REBUILD).id,
            plans=plans,
            feeds=feeds,
            names=names,
            indexes=indexes,
        )
        failure = await uow.row(SELECT_FAILURE) or embedder_failure
        not_english = await uow.rows(SELECT_NOT_ENGLISH) if english_only else []
    progress = {name: pb.Index(name=name) for name in names}
    progress |= {row.name: pb.Index(name=row.name, done=row.done, total=row.total) for row in rows}
    return pb.ListIndexesResponse(
        indexes=progress.values(),
        embedder=embedder,
        rebuilding=rebuilding,
        last_error_class=failure.error_class if failure else None,
        failed=failure is not None and failure.failed,
        scopes_needing_multilingual=not_english,
    )
