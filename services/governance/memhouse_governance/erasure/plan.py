"""Works out everything that an erasure will delete. A preview returns the plan's counts."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse_governance.erasure.dependent_statements import GAVE_WORDING, find_dependent_statements
from memhouse_governance.erasure.targets import ErasureTarget
from memhouse_governance.knowledge.inputs import derived_from
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class _Citing(NamedTuple):
    id: UUID
    lost: int  # how many of the sources that gave its wording are erased


class _SideEffects(NamedTuple):
    keys: int
    documents_deleted: int
    containers_kept: int


SELECT_MESSAGES = {
    "message": Query(UUID, "SELECT id FROM ingest.published_messages WHERE id = :id"),
    "session": Query(UUID, "SELECT id FROM ingest.published_messages WHERE session_id = :id"),
    # All of their own sessions; and in a group, their turns and the replies to them. An exchange
    # is a run of users' turns with the replies that follow it. A reply that names nobody may
    # answer any turn of its exchange.
    "person": Query(
        UUID,
        """
        SELECT m.id FROM (
            SELECT session_id AS id FROM ingest.published_participants WHERE peer_id = :id
            UNION
            SELECT id FROM ingest.published_sessions
            WHERE owner_key = (SELECT key FROM ingest.published_peers WHERE id = :id)
        ) theirs JOIN ingest.published_sessions s USING (id), LATERAL (
            SELECT *, bool_and(role <> 'user' OR speaker_id = :id) OVER () AS theirs_alone,
                   bool_or(role = 'user' AND speaker_id = :id)
                       OVER (PARTITION BY exchange) AS follows_theirs
            FROM (SELECT *, count(*) FILTER (WHERE opens) OVER (ORDER BY occurred_at, id) exchange
                  FROM (SELECT id, role, speaker_id, with_peer_id, occurred_at,
                               role = 'user' AND lag(role) OVER (ORDER BY occurred_at, id) <> 'user'
                                   AS opens
                        FROM ingest.published_messages WHERE session_id = s.id) turns) numbered) m
        WHERE CASE WHEN m.speaker_id = :id OR NOT s.is_group OR theirs_alone THEN true
                   WHEN m.role = 'user' THEN false
                   ELSE coalesce(m.with_peer_id = :id, follows_theirs) END
    """,
    ),
}
SELECT_VERSIONS = {
    "document": Query(
        UUID,
        """
        SELECT id FROM ingest.published_versions
        WHERE document_id = ANY (:id ::uuid || ARRAY(SELECT id FROM ingest.members_within(:id)))
    """,
    ),
    "person": Query(UUID, "SELECT id FROM ingest.published_versions WHERE uploader_id = :id"),
}


def _emptied(children: str, parent: str) -> Query[UUID]:
    """A query for the parents, such as sessions, whose children are all in `:ids`."""
    return Query(
        UUID,
        f"""
        SELECT id FROM (SELECT {parent} AS id, count(*) AS children FROM {children}
                        WHERE id = ANY (:ids) GROUP BY 1) erased
        WHERE children = (SELECT count(*) FROM {children} m WHERE m.{parent} = erased.id)
    """,
    )


SELECT_EMPTIED_SESSIONS = _emptied("ingest.published_messages", "session_id")
SELECT_EMPTIED_DOCUMENTS = _emptied("ingest.published_versions", "document_id")
SELECT_EMPTIED_BLOBS = _emptied("ingest.published_versions", "blob_id")

SELECT_ABOUT_PERSON = Query(UUID, "SELECT id FROM governance.knowledge WHERE subject_id = :id")
SELECT_DERIVED = Query(
    UUID, "SELECT id FROM governance.knowledge WHERE id = ANY (:ids) AND derivation NOTNULL"
)
SELECT_CITING = Query(
    _Citing,
    f"""
    SELECT knowledge_id AS id, count(*) FILTER (WHERE extracted) AS lost
    FROM (SELECT knowledge_id, {GAVE_WORDING} AS extracted
          FROM governance.provenance WHERE observation_id = ANY (:ids)) p
    GROUP BY knowledge_id
""",
)
# Only a source from which this very wording was extracted can keep it.
SELECT_STILL_SUPPORTED = Query(
    UUID,
    f"""
    SELECT id FROM unnest(:ids ::uuid[], :lost ::bigint[]) AS k (id, lost)
    WHERE lost < (SELECT count(*) FROM governance.provenance
                  WHERE knowledge_id = k.id AND {GAVE_WORDING})
""",
)
COUNT_SIDE_EFFECTS = Query(
    _SideEffects,
    """
    SELECT (SELECT count(*) FROM admin.published_credentials WHERE peer_id = ANY (:person)) AS keys,
           (SELECT count(*) FROM ingest.published_versions
            WHERE id = ANY (:version) AND state = 'current' AND document_id <> ALL (:document)
           ) AS documents_deleted,
           (WITH RECURSIVE holding (id) AS (
                SELECT unnest(:document ::uuid[])
                UNION
                SELECT container_id FROM holding JOIN ingest.published_members m USING (id)
                WHERE EXISTS (
                    SELECT FROM ingest.published_versions v
                    WHERE document_id = m.container_id AND v.id <> ALL (:version)
                      AND members @> jsonb_build_array(jsonb_build_object('document_id', m.id))))
            SELECT count(*) FROM holding WHERE id <> ALL (:document)
           ) AS containers_kept
""",
)


@dataclass(frozen=True, slots=True)
class ErasurePlan:
    """What an erasure deletes, and what it changes but keeps."""

    items: dict[str, list[UUID]]  # by their type in a receipt
    kept: list[UUID]  # statements that lose a source and stay
    keys: int
    documents_deleted: int  # they lose their newest version, and keep an earlier one
    containers_kept: int  # ZIP files and emails that stay, and hold an erased file

    @property
    def observations(self) -> list[UUID]:
        return self.items["message"] + self.items["version"]


async def plan_erasure(uow: UnitOfWork, target: ErasureTarget) -> ErasurePlan:
    async def ids(query: Query[UUID] | None, **parameters: object) -> list[UUID]:
        return [] if query is None else await uow.rows(query, **parameters)

    is_person = target.type == "person"
    messages = await ids(SELECT_MESSAGES.get(target.type), id=target.id)
    versions = await ids(SELECT_VERSIONS.get(target.type), id=target.id)
    about = set(await ids(SELECT_ABOUT_PERSON if is_person else None, id=target.id))
    citing = [
        c for c in await uow.rows(SELECT_CITING, ids=messages + versions) if c.id not in about
    ]
    supported = await ids(
        SELECT_STILL_SUPPORTED, ids=[c.id for c in citing], lost=[c.lost for c in citing]
    )
    derived = await ids(SELECT_DERIVED, ids=[c.id for c in citing])  # erased only with an input
    dependent = await find_dependent_statements(uow, supported, set(messages))
    kept = (set(supported) - dependent) | set(derived)
    erased = about | ({c.id for c in citing} - kept)
    erased.update(await derived_from(uow, erased))
    items = {
        "person": [target.id] * is_person,
        "session": await ids(SELECT_EMPTIED_SESSIONS, ids=messages),
        "message": messages,
        "document": await ids(SELECT_EMPTIED_DOCUMENTS, ids=versions),
        "version": versions,
        "blob": await ids(SELECT_EMPTIED_BLOBS, ids=versions),
        "knowledge": sorted(erased),
    }
    side_effects = await uow.one(COUNT_SIDE_EFFECTS, **items)
    return ErasurePlan(items, sorted(kept - erased), **side_effects._asdict())
