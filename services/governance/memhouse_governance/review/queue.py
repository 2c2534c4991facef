"""The review queue."""

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_CURATE
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1 import review_pb2 as pb
from memhouse_governance.reads.sources import sources_of
from memhouse_governance.reads.visibility import Sight
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge_message import knowledge_message
from memhouse_rpc.read_access import read_access_at
from memhouse_rpc.wire_values import Page, enum_word, format_time
from memhouse_store import scopes
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

MOST_SOURCES = 10
MOST_RIVALS = 5
REASONS = {"contested": "contested", "needs_revalidation": "aged"}

_LATEST = """(SELECT {} FROM governance.decisions WHERE knowledge_id = k.id AND {}
              ORDER BY revision DESC LIMIT 1)"""
_WITHHELD = "governance.withheld_knowledge_for(NULL, :reviewed, :reviewed, false)"
# The outer query walks the index knowledge_to_review. A contradiction is under its earlier side.
PAGE = text(f"""
    SELECT k.*, {_LATEST.format("reason", "verdict = 'review'")} AS reason,
           {_LATEST.format("note", "note IS NOT NULL")} AS note
    FROM governance.knowledge candidate, LATERAL (
        SELECT * FROM {_WITHHELD}, LATERAL (SELECT ARRAY(
            SELECT rival_id FROM governance.rivals
            WHERE has_rivals AND state IN ('active', 'needs_revalidation')
              AND knowledge_id = id AND is_later AND is_placed
            ORDER BY rivals.last_said_at DESC LIMIT {MOST_RIVALS}) AS rival_ids OFFSET 0) later
        WHERE id = candidate.id AND (awaits_review OR rival_ids <> '{{}}') AND :state IN ('', state)
          AND coalesce(deferred_until > now(), false) = :deferred LIMIT 1) k
    WHERE (candidate.state IN ('provisional', 'held', 'contested')
           OR (candidate.subject_id IS NULL AND candidate.revalidate_after IS NOT NULL)
           OR (candidate.has_rivals AND candidate.state IN ('active', 'needs_revalidation')))
      AND candidate.id > :after
    ORDER BY candidate.id LIMIT :fetch
""")
RIVALS = text(f"SELECT * FROM {_WITHHELD} WHERE id = ANY (:ids)")


async def list_reviews(
    uow: UnitOfWork, request: pb.ListReviewsRequest, caller: Caller
) -> pb.ListReviewsResponse:
    page, path = Page(request.page_size, request.page_token), scopes.ROOT
    if request.scope_path:
        caller.require(PERMISSION_CURATE, path := scopes.parse(request.scope_path))
    sight = Sight.of(caller, await read_access_at(uow, caller, path, descendants=True))
    reviewed = [s for s in sight.reviewed if scopes.covers(path, sight.reading.paths[s])]
    rows = await uow.rows(
        PAGE,
        reviewed=reviewed,
        state=enum_word(knowledge_pb2.State, request.state),
        deferred=request.deferred,
        after=page.after,
        fetch=page.fetch,
    )
    ids = [rival_id for row in rows for rival_id in row.rival_ids]
    rivals = {row.id: row for row in await uow.rows(RIVALS, reviewed=reviewed, ids=ids)}
    shown = list((rivals | {row.id: row for row in rows[: page.size]}).values())
    sources = await sources_of(uow, shown, sight, MOST_SOURCES)

    def rival(row: Row) -> pb.Rival:
        return pb.Rival(knowledge=knowledge_message(row, sight.reading), sources=sources[row.id])

    def review(row: Row) -> pb.Review:
        return pb.Review(
            knowledge=knowledge_message(row, sight.reading),
            reason="contradicted" if row.rival_ids else REASONS.get(row.state, row.reason),
            rivals=[rival(rivals[each]) for each in row.rival_ids if each in rivals],
            sources=sources[row.id],
            deferred_until=format_time(row.deferred_until) if request.deferred else None,
            note=row.note,
        )

    return pb.ListReviewsResponse(
        reviews=map(review, rows[: page.size]), next_page_token=page.next_token(rows)
    )
