"""Candidates from the dates that a query names, or the latest items if it has no topic."""

from collections.abc import Sequence
from datetime import timedelta

from memhouse_projection.filters import FILTERS_WITHOUT_TIME, among_item_ids_sql, where_sql
from memhouse_projection.items import EntryType, ItemRef
from memhouse_projection.search.query_parser import ParsedQuery
from memhouse_projection.search.search_view import SearchView
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

REPORTING_DELAY = timedelta(days=10)  # people often mention an event some days after it
MAX_ITEMS_PER_PERIOD = 1000

_ENTRIES = f"""SELECT item_id, type, peer_id, said_at, words FROM projection.recall_documents
               WHERE scope_id = s.id AND {where_sql(FILTERS_WITHOUT_TIME)}"""
# The items that were said in a period or name a date in it. Keyword matches come first.
SELECT_IN_PERIODS = Query(
    ItemRef,
    f"""
    SELECT item_id AS id, type FROM unnest(:scopes ::uuid[]) AS s (id),
        unnest(:starts ::timestamptz[], :ends ::timestamptz[]) AS period (low, high), LATERAL (
            ({_ENTRIES} AND said_at >= low AND said_at < (SELECT high + :delay ::interval)
             ORDER BY said_at LIMIT {MAX_ITEMS_PER_PERIOD})
            UNION
            ({_ENTRIES} AND about_from >= low AND about_from < high
             ORDER BY about_from LIMIT {MAX_ITEMS_PER_PERIOD})) entry
    ORDER BY (item_id IN (SELECT unnest(:keyword_matches ::uuid[]))) DESC,
             (type = {EntryType.REPLY}) = :replies DESC,
             (peer_id = ANY (:peer_ids)) IS TRUE DESC, said_at < high DESC, words DESC, item_id
    LIMIT :limit
    """,
)
SELECT_LATEST_OF_PEERS = Query(
    ItemRef,
    f"""
    SELECT item_id AS id, type FROM unnest(:scopes ::uuid[]) AS s (id),
        unnest(:peer_ids ::uuid[]) AS peer (id), LATERAL (
            {_ENTRIES} AND peer_id = peer.id
            AND said_at <= coalesce(:as_of ::timestamptz, 'infinity')
            ORDER BY said_at DESC LIMIT :limit) entry
    ORDER BY said_at DESC, item_id DESC LIMIT :limit
    """,
)
# The latest of each session first, then the one before that, and so on.
SELECT_LATEST_MESSAGES = Query(
    ItemRef,
    f"""
    SELECT id, {EntryType.MESSAGE} AS type
    FROM ingest.published_participants p, LATERAL (
        SELECT id, occurred_at, row_number() OVER (ORDER BY occurred_at DESC, id DESC) AS place
        FROM ingest.messages_for(:reader, :scopes, :as_of)
        WHERE session_id = p.session_id AND (role <> 'user') = :replies
          AND {among_item_ids_sql("id")}
        ORDER BY occurred_at DESC, id DESC LIMIT :limit) message
    WHERE peer_id = :reader AND scope_id = ANY (:scopes)
      AND {EntryType.MESSAGE} = ANY (:types ::smallint[])
    ORDER BY place, occurred_at DESC LIMIT :limit
    """,
)


async def date_candidates(
    uow: UnitOfWork,
    view: SearchView,
    query: ParsedQuery,
    keyword_matches: Sequence[ItemRef],
    limit: int,
) -> list[ItemRef]:
    """The latest items are candidates only if the query has neither a date nor a topic."""
    if query.lists_messages:
        replies = query.intent.wants_reply
        return await uow.rows(
            SELECT_LATEST_MESSAGES, **view.parameters, replies=replies, limit=limit
        )
    if not (query.periods or query.has_no_topic):
        return []
    return await uow.rows(
        SELECT_IN_PERIODS if query.periods else SELECT_LATEST_OF_PEERS,
        **view.parameters,
        starts=[start for start, _ in query.periods],
        ends=[end for _, end in query.periods],
        delay=REPORTING_DELAY,
        keyword_matches=[each.id for each in keyword_matches],
        peer_ids=list(query.peer_ids),
        replies=query.intent.wants_reply,
        limit=limit,
    )
