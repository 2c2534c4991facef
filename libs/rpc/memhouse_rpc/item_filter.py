"""The `filter` of searches, contexts and lists, as SQL, and the tags and metadata that it reads.

The SQL here takes the parameters `reader` and `scopes`, and a condition also takes those of
`filter_parameters`. A filter only narrows a read: the visibility functions still decide what the
reader may see. `governance.sources_for` decides what they may know of a statement's sources.
"""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memhouse.errors import InvalidArgument
from memhouse.governance.v1 import knowledge_pb2
from memhouse.governance.v1.filter_pb2 import Filter
from memhouse_rpc.read_access import ReadAccess
from memhouse_rpc.stored_tags import UNTAGGED, StoredTags
from memhouse_rpc.wire_values import enum_word, parse_end_time, parse_time
from memhouse_store.database import Store
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

NO_SCOPES = "'{}'"


@dataclass(frozen=True, slots=True)
class ItemFilter:
    """A validated filter. A condition that is None is not applied."""

    tagged: StoredTags = UNTAGGED
    session_key: str | None = None  # the request's `session_id`
    role: str | None = None
    kind: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def parse(cls, message: Filter) -> "ItemFilter | None":
        """None if the message has no condition."""
        if not message.ByteSize():
            return None
        since = parse_time(message.since, "filter.since")
        until = parse_end_time(message.until, "filter.until")
        if since and until and since > until:
            raise InvalidArgument("filter.since must not be after filter.until.", "filter.since")
        return cls(
            StoredTags.of(message),
            message.session_id or None,
            enum_word(Filter.Role, message.role) or None,
            enum_word(knowledge_pb2.Kind, message.kind) or None,
            since,
            until,
        )


def filter_parameters(item_filter: ItemFilter | None) -> dict[str, object]:
    """The parameters of the conditions below. With None, everything meets them."""
    given = item_filter or ItemFilter()
    return {
        "filter_tags": given.tagged.tags,
        "filter_metadata": given.tagged.metadata,
        "filter_session": given.session_key,
        "filter_role": given.role,
        "filter_kind": given.kind,
        "filter_since": given.since,
        "filter_until": given.until,
    }


_TAGS, _METADATA = ":filter_tags ::jsonb", ":filter_metadata ::jsonb"
_SESSION, _ROLE, _KIND = ":filter_session ::text", ":filter_role ::text", ":filter_kind ::text"
_SINCE = "coalesce(:filter_since ::timestamptz, '-infinity')"
_UNTIL = "coalesce(:filter_until ::timestamptz, 'infinity')"
_ANY_TIME = "coalesce(:filter_since ::timestamptz, :filter_until ::timestamptz) IS NULL"
_READERS_SESSIONS = """SELECT session_id FROM ingest.published_participants
                       WHERE peer_id = :reader AND scope_id = ANY (:scopes)"""
# The reader's own sessions with the filter's id, and the groups with that id that they are in.
_NAMED_SESSIONS = f"""ARRAY(
    SELECT id FROM ingest.published_sessions
    WHERE key = {_SESSION} AND scope_id = ANY (:scopes) AND ingest.takes_part(:reader, id)
      AND owner_key = ANY (ARRAY['', (SELECT key FROM ingest.published_peers WHERE id = :reader)]))
"""


def _has_tags(row: str) -> str:
    return f"""({_TAGS} IS NULL OR {row}.tags @> {_TAGS})
               AND ({_METADATA} IS NULL OR {row}.metadata @> {_METADATA})"""


def _in_period(time: str) -> str:
    return f"{time} BETWEEN {_SINCE} AND {_UNTIL}"


def _has_role(row: str) -> str:
    return f"({_ROLE} IS NULL OR {row}.role = {_ROLE})"


def _in_session(row: str) -> str:
    return f"({_SESSION} IS NULL OR {row}.session_id = ANY ({_NAMED_SESSIONS}))"


def _has_kind(statement: str) -> str:
    return f"({_KIND} IS NULL OR {statement}.kind = {_KIND})"


def _version_matches_as_source(version: str) -> str:
    return f"""{_SESSION} IS NULL AND {_ROLE} IS NULL AND {_has_tags(version)}
               AND {_in_period(f"{version}.occurred_at")}"""


def version_matches(version: str) -> str:
    """The condition on a row of `ingest.published_versions`, for its document or its chunks."""
    return f"({_KIND} IS NULL AND {_version_matches_as_source(version)})"


def message_matches(message: str) -> str:
    """The condition on a row of `ingest.messages_for`, which has no tags of its own."""
    return f"""({_KIND} IS NULL AND {_has_role(message)} AND {_in_session(message)}
        AND {_in_period(f"{message}.occurred_at")}
        AND ({_TAGS} IS NULL AND {_METADATA} IS NULL OR (
            SELECT {_has_tags("t")} FROM ingest.published_messages t WHERE t.id = {message}.id)))"""


def statement_matches(statement: str, curated: str = NO_SCOPES) -> str:
    """The condition on a statement. `curated` is SQL for the scopes that the reader reviews.

    Its sources are read only if its own row does not settle the answer.
    """
    first, last = f"{statement}.said_at", f"{statement}.last_said_at"
    return f"""({_has_kind(statement)} AND CASE
        WHEN {last} < {_SINCE} OR {first} > {_UNTIL} THEN false
        -- Only an agent's or an assistant's note has a source that is not a user's or a document.
        WHEN {_ROLE} <> CASE WHEN {statement}.note_by <> 'person' THEN 'assistant' ELSE 'user' END
            THEN false
        WHEN {_TAGS} IS NULL AND {_METADATA} IS NULL AND {_SESSION} IS NULL
             AND ({_ROLE} IS NULL OR {statement}.document_ids = '{{}}')
             AND ({_in_period(first)} OR {_in_period(last)}) THEN true
        ELSE EXISTS (
            SELECT FROM governance.sources_for(:reader, :scopes, {curated}, {statement}.id) source
            WHERE {_has_tags("source")} AND {_in_session("source")} AND {_has_role("source")}
              AND ({_ANY_TIME} OR {_in_period("source.occurred_at")}) OFFSET 0) END)"""


def statement_tag_columns(statement: str, curated: str = NO_SCOPES) -> str:
    """The columns `tags` (a list) and `metadata` (a dict) of the statement with this alias.

    They are slow, so select them only for rows that are returned.
    """
    arguments = f":reader, :scopes, {curated}, {statement}.id"
    return (
        f"governance.tags_for({arguments}) AS tags, "
        f"governance.metadata_for({arguments}) AS metadata"
    )


# In the queries below, OFFSET 0 makes PostgreSQL start from the reader's sessions and documents.
# It would otherwise be free to scan a scope, which may hold a million rows of other people.
_MATCHING_SOURCES = f"""
    messages AS MATERIALIZED (
        SELECT m.id FROM ({_READERS_SESSIONS} OFFSET 0) p, LATERAL (
            SELECT id FROM ingest.published_messages m
            WHERE m.session_id = p.session_id AND {_in_period("m.occurred_at")}
              AND {_has_role("m")} AND {_has_tags("m")} OFFSET 0) m
        WHERE {_in_session("p")}),
    versions AS MATERIALIZED (
        SELECT v.id
        FROM (SELECT id FROM ingest.published_documents
              WHERE owner_id IS NULL AND scope_id = ANY (:scopes)
              UNION ALL
              SELECT id FROM ingest.published_documents
              WHERE owner_id = :reader AND scope_id = ANY (:scopes)) d,
             LATERAL (SELECT id FROM ingest.published_versions v
                      WHERE document_id = d.id AND state = 'current'
                        AND {_version_matches_as_source("v")} OFFSET 0) v)"""
_MESSAGES_AND_CHUNKS = f"""
    SELECT id FROM messages WHERE {_KIND} IS NULL
    UNION ALL
    SELECT c.id FROM versions v, LATERAL (
        SELECT id FROM document.published_chunks WHERE version_id = v.id OFFSET 0) c
    WHERE {_KIND} IS NULL"""
_SUPPORTED = """LATERAL (SELECT knowledge_id AS id FROM governance.published_support
                         WHERE observation_id = source.id OFFSET 0)"""
# For tags, metadata or a session: statements are found from the sources that match.
SELECT_BY_SOURCE = Query(
    list[UUID],
    f"""
    WITH {_MATCHING_SOURCES},
    shared_messages AS (
        SELECT id FROM ingest.published_messages m
        WHERE scope_id = ANY (:scopes) AND shared AND (tags IS NOT NULL OR metadata IS NOT NULL)
          AND {_SESSION} IS NULL AND {_has_tags("m")} AND {_has_role("m")}
          AND {_in_period("m.occurred_at")} OFFSET 0)
    SELECT ARRAY(
        {_MESSAGES_AND_CHUNKS}
        UNION ALL (
            SELECT s.id FROM (TABLE messages UNION ALL TABLE versions) source, {_SUPPORTED} s
            WHERE {_KIND} IS NULL
               OR {_KIND} = (SELECT kind FROM governance.published_knowledge WHERE id = s.id)
            UNION
            SELECT s.id FROM shared_messages source, {_SUPPORTED} s
            WHERE (SELECT owner_id IS NULL AND {_has_kind("k")}
                   FROM governance.published_knowledge k WHERE id = s.id)))
    """,
)
_STATEMENTS = " UNION ALL ".join(
    f"""(SELECT id, kind, said_at, last_said_at, document_ids, note_by
         FROM governance.published_knowledge WHERE {audience} OFFSET 0)"""
    for audience in (
        "scope_id = ANY (:scopes) AND owner_id IS NULL",
        "scope_id = ANY (:scopes) AND owner_id = :reader",
        f"owner_id = ANY (ARRAY({_READERS_SESSIONS}))",  # a group's
        "scope_id = ANY (:scopes) AND owner_id IS NOT NULL AND target <> 'peer'",  # promoted
        "shared_in = ANY (:scopes)",
        "subject_id = :reader AND owner_id <> :reader",
    )
)
# For a role, a kind or a period alone: these also match statements whose sources are others'.
SELECT_BY_STATEMENT = Query(
    list[UUID],
    f"""
    WITH {_MATCHING_SOURCES}
    SELECT ARRAY(
        {_MESSAGES_AND_CHUNKS}
        UNION ALL
        SELECT DISTINCT id FROM ({_STATEMENTS}) k WHERE {statement_matches("k")})
    """,
)


async def matching_ids(uow: UnitOfWork, access: ReadAccess, item_filter: ItemFilter) -> list[UUID]:
    """The ids of the messages, statements and current chunks that match, each once.

    They include all that the reader may see, and some statements that they may not, such as
    rejected ones. The time that it takes grows with the reader's items, and not with others',
    if the unit of work has `generic_plans`.
    """
    by_source = item_filter.tagged != UNTAGGED or item_filter.session_key
    return await uow.one(
        SELECT_BY_SOURCE if by_source else SELECT_BY_STATEMENT,
        reader=access.reader_id,
        scopes=access.scope_ids,
        **filter_parameters(item_filter),
    )


async def read_matching_ids(
    store: Store, account_id: UUID, access: ReadAccess, item_filter: ItemFilter
) -> list[UUID]:
    """`matching_ids`, in a transaction of its own."""
    async with store.unit_of_work(account_id, generic_plans=True, snapshot=True) as uow:
        return await matching_ids(uow, access, item_filter)
