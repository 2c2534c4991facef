"""The review queue."""

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_CURATE
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1 import review_pb2 as pb
from memhouse_governance.sight import Sight
from memhouse_governance.sources import sources_of
from memhouse_rpc.caller import Caller
from memhouse_rpc.knowledge import knowledge_message
from memhouse_rpc.reading import readable_around
from memhouse_rpc.values import Page, format_time, word
from memhouse_store import scopes
from memhouse_store.statements import Row
from memhouse_store.unit_of_work import UnitOfWork

MOST_SOURCES = 10
REASONS = {"contested": "contested", "needs_revalidation": "aged"}

_LATEST = """(SELECT {} FROM governance.decisions WHERE knowledge_id = k.id AND {}
              ORDER BY revision DESC LIMIT 1)"""
# The outer query walks the index knowledge_to_review.
PAGE = text(f"""
    SELECT k.*, {_LATEST.format("reason", "verdict = 'review'")} AS reason,
           {_LATEST.format("note", "note IS NOT NULL")} AS note
    FROM governance.knowledge candidate, LATERAL (
        SELECT * FROM governance.withheld_knowledge_for(NULL, :reviewed, :reviewed, false)
        WHERE id = candidate.id AND awaits_review AND :state IN ('', state)
          AND coalesce(deferred_until > now(), false) = :deferred LIMIT 1) k
    WHERE (candidate.state IN ('provisional', 'held', 'contested')
           OR (candidate.subject_id IS NULL AND candidate.revalidate_after IS NOT NULL))
      AND candidate.id > :after
    ORDER BY candidate.id LIMIT :fetch
""")


async def list_reviews(
    uow: UnitOfWork, request: pb.ListReviewsRequest, caller: Caller
) -> pb.ListReviewsResponse:
    page, path = Page(request.page_size, request.page_token), scopes.ROOT
    if request.scope_path:
        caller.require(PERMISSION_CURATE, path := scopes.parse(request.scope_path))
    sight = Sight.of(caller, await readable_around(uow, caller, path, descendants=True))
    rows = await uow.rows(
        PAGE,
        reviewed=[s for s in sight.reviewed if scopes.covers(path, sight.reading.paths[s])],
        state=word(knowledge_pb2.State, request.state),
        deferred=request.deferred,
        after=page.after,
        fetch=page.fetch,
    )
    sources = await sources_of(uow, rows[: page.size], sight, MOST_SOURCES)

    def review(row: Row) -> pb.Review:
        return pb.Review(
            knowledge=knowledge_message(row, sight.reading),
            reason=REASONS.get(row.state, row.reason),
            sources=sources[row.id],
            deferred_until=format_time(row.deferred_until) if request.deferred else None,
            note=row.note,
        )

    return pb.ListReviewsResponse(
        reviews=map(review, rows[: page.size]), next_page_token=page.next_token(rows)
    )
