"""The items from the dates that a query names, or from its people when it names nothing else."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import text

from memhouse_projection.search.query import Query
from memhouse_projection.search.search_view import WANTED, Nominee, View
from memhouse_store.unit_of_work import UnitOfWork

TOLD_WITHIN = timedelta(days=10)  # what happens is often told some days later
MOST_OF_A_PERIOD = 1000

_ENTRIES = f"""SELECT item_id, type, peer_id, said_at, words FROM projection.recall_documents
               WHERE scope_id = s.id AND {WANTED}"""
DATED = text(f"""
    SELECT item_id, type FROM unnest(:scopes ::uuid[]) AS s (id),
        unnest(:starts ::timestamptz[], :ends ::timestamptz[]) AS period (low, high), LATERAL (
            ({_ENTRIES} AND said_at >= low AND said_at < (SELECT high + :grace ::interval)
             ORDER BY said_at LIMIT {MOST_OF_A_PERIOD})
            UNION
            ({_ENTRIES} AND about_from >= low AND about_from < high
             ORDER BY about_from LIMIT {MOST_OF_A_PERIOD})) entry
    ORDER BY (item_id IN (SELECT unnest(:matching ::uuid[]))) DESC,
             (peer_id = ANY (:peer_ids)) IS TRUE DESC, said_at < high DESC, words DESC, item_id
    LIMIT :most
""")
LATEST = text(f"""
    SELECT item_id, type FROM unnest(:scopes ::uuid[]) AS s (id),
        unnest(:peer_ids ::uuid[]) AS peer (id), LATERAL (
            {_ENTRIES} AND peer_id = peer.id
            AND said_at <= coalesce(:as_of ::timestamptz, 'infinity')
            ORDER BY said_at DESC LIMIT :most) entry
    ORDER BY said_at DESC, item_id DESC LIMIT :most
""")


async def occasions(
    uow: UnitOfWork, view: View, query: Query, matching: Sequence[Nominee], most: int
) -> list[Nominee]:
    if not (query.periods or query.is_open):
        return []
    rows = await uow.rows(
        DATED if query.periods else LATEST,
        **view.parameters,
        starts=[start for start, _ in query.periods],
        ends=[end for _, end in query.periods],
        grace=TOLD_WITHIN,
        matching=[each.id for each in matching],
        peer_ids=list(query.peer_ids),
        most=most,
    )
    return [Nominee(*row) for row in rows]
