"""How far each of an Account's indexes has come."""

from uuid import UUID

from sqlalchemy import text

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_jobs import runs
from memhouse_jobs.kinds import JobKind
from memhouse_models.embedding import EmbeddingClient
from memhouse_models.failures import ModelFailure, RepairableFailure
from memhouse_models.usage_meter import CallOrigin
from memhouse_projection.indexing.change_feeds import position
from memhouse_projection.indexing.rebuild import EVERY_SCOPE
from memhouse_projection.indexing.stages import PLANS
from memhouse_store import scopes
from memhouse_store.database import Store

VECTORS = "vectors"

# While a rebuild is due, nothing counts as done.
COUNTS = text(f"""
    WITH kept AS MATERIALIZED (
        SELECT s.id, feed, name, CASE
            WHEN s.id IN (SELECT scope_id FROM projection.due_rebuilds) OR EXISTS (
                SELECT FROM ledger.outbox WHERE run_id = :rebuild) THEN 0
            ELSE reached END AS seq
        FROM {EVERY_SCOPE} s,
             unnest(:plans ::text[], :feeds ::text[], :names ::text[], :indexes ::text[])
                 AS k (plan, feed, name, index),
             {position("s.id", "k.feed", "k.index")}
        WHERE k.plan = {runs.latest_plan("s.id")}
    ), arrived AS (
        SELECT scope_id AS id, feed, max(seq) AS seq FROM ledger.arrivals
        GROUP BY scope_id, feed, resource_id)
    SELECT name, count(*) FILTER (WHERE arrived.seq <= kept.seq) AS done, count(*) AS total
    FROM kept JOIN arrived USING (id, feed) GROUP BY name
""")
# A failed refresh is mended by any later one of its scope.
SETBACK = text("""
    SELECT last_error_class, state IN ('repairable', 'terminal') AS failed FROM ledger.runs r
    WHERE id = ANY (ARRAY(SELECT run_id FROM ledger.outbox WHERE lane = 'projection'
                          UNION ALL
                          SELECT id FROM ledger.runs WHERE state IN ('repairable', 'terminal')))
      AND lane = 'projection' AND last_error_class IS NOT NULL
      AND NOT EXISTS (SELECT FROM ledger.runs later WHERE later.kind = 'refresh'
                      AND later.scope_id = r.scope_id AND later.created_at > r.created_at)
    ORDER BY failed DESC LIMIT 1
""")
# Live refreshes go on for as long as messages come, so they do not count.
REBUILDING = text("""
    SELECT EXISTS (SELECT FROM projection.due_rebuilds) OR EXISTS (
        SELECT FROM ledger.outbox JOIN ledger.runs r ON r.id = run_id
        WHERE r.lane IN ('projection', 'portability')
          AND (kind <> 'refresh' OR r.priority = 'backfill')) AS is_so
""")


async def list_indexes(
    store: Store, embedding: EmbeddingClient, account_id: UUID
) -> pb.ListIndexesResponse:
    embedder, trouble = None, {}
    try:
        embedder = (await embedding.space(CallOrigin(account_id))).identity
    except ModelFailure as failure:
        trouble = {
            "last_error_class": failure.error_class,
            "failed": isinstance(failure, RepairableFailure),
        }
    kept = [
        (plan, feed, name, embedder if name == VECTORS else name)
        for plan, stages in PLANS.items()
        for stage in stages
        for name in (stage.index.name, *[VECTORS] * stage.embeds)
        for feed in stage.feeds
    ]
    plans, feeds, names, indexes = zip(*kept, strict=True)
    async with store.unit_of_work(account_id) as uow:
        rebuilding = await uow.one(REBUILDING)
        rows = await uow.rows(
            COUNTS,
            root=scopes.id_of(account_id, scopes.ROOT),
            rebuild=runs.singleton(account_id, JobKind.REBUILD).id,
            plans=plans,
            feeds=feeds,
            names=names,
            indexes=indexes,
        )
        setback = await uow.row(SETBACK)
    counted = {row.name: row._asdict() for row in rows}
    return pb.ListIndexesResponse(
        indexes=[pb.Index(**counted.get(name, {"name": name})) for name in dict.fromkeys(names)],
        embedder=embedder,
        rebuilding=rebuilding.is_so,
        **setback._asdict() if setback else trouble,
    )
