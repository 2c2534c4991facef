"""Works out all that an erasure takes. A preview is its counts."""

from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import TextClause, text

from memhouse_governance.erasure.dependent_statements import GAVE_WORDING, borrows
from memhouse_governance.erasure.targets import Target
from memhouse_governance.knowledge.inputs import derived_from
from memhouse_store.unit_of_work import UnitOfWork

MESSAGES = {
    "message": text("SELECT id FROM ingest.published_messages WHERE id = :id"),
    "session": text("SELECT id FROM ingest.published_messages WHERE session_id = :id"),
    # All of their own sessions; and in a group, their turns and the replies to them. An exchange
    # is a run of users' turns with the replies that follow it. A reply that names nobody may
    # answer any turn of its exchange.
    "person": text("""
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
    """),
}
VERSIONS = {
    "document": text("SELECT id FROM ingest.published_versions WHERE document_id = :id"),
    "person": text("SELECT id FROM ingest.published_versions WHERE uploader_id = :id"),
}


def _emptied(members: str, holder: str) -> TextClause:
    """The holders, such as sessions, that have no member but these."""
    return text(f"""
        SELECT id FROM (SELECT {holder} AS id, count(*) AS members FROM {members}
                        WHERE id = ANY (:ids) GROUP BY 1) going
        WHERE members = (SELECT count(*) FROM {members} m WHERE m.{holder} = going.id)
    """)


SESSIONS = _emptied("ingest.published_messages", "session_id")
DOCUMENTS = _emptied("ingest.published_versions", "document_id")
BLOBS = _emptied("ingest.published_versions", "blob_id")

ABOUT = text("SELECT id FROM governance.knowledge WHERE subject_id = :id")
DERIVED = text("SELECT id FROM governance.knowledge WHERE id = ANY (:ids) AND derivation NOTNULL")
CITING = text(f"""
    SELECT knowledge_id AS id, count(*) FILTER (WHERE extracted) AS lost
    FROM (SELECT knowledge_id, {GAVE_WORDING} AS extracted
          FROM governance.provenance WHERE observation_id = ANY (:ids)) p
    GROUP BY knowledge_id
""")
# Only a source from which this very wording was extracted can keep it.
OUTLASTING = text(f"""
    SELECT id FROM unnest(:ids ::uuid[], :lost ::bigint[]) AS k (id, lost)
    WHERE lost < (SELECT count(*) FROM governance.provenance
                  WHERE knowledge_id = k.id AND {GAVE_WORDING})
""")
BESIDES = text("""
    SELECT (SELECT count(*) FROM admin.published_credentials WHERE peer_id = ANY (:person)) AS keys,
           (SELECT count(*) FROM ingest.published_versions
            WHERE id = ANY (:version) AND state = 'current' AND document_id <> ALL (:document)
           ) AS documents_deleted
""")


@dataclass(frozen=True, slots=True)
class Extent:
    items: dict[str, list[UUID]]  # by their type in a receipt
    kept: list[UUID]  # statements that lose a source and stay
    keys: int
    documents_deleted: int  # they lose their newest version, and keep an earlier one

    @property
    def observations(self) -> list[UUID]:
        return self.items["message"] + self.items["version"]


async def extent_of(uow: UnitOfWork, target: Target) -> Extent:
    async def ids(query: TextClause | None, **parameters: object) -> list[UUID]:
        return [] if query is None else [row.id for row in await uow.rows(query, **parameters)]

    is_person = target.type == "person"
    messages = await ids(MESSAGES.get(target.type), id=target.id)
    versions = await ids(VERSIONS.get(target.type), id=target.id)
    about = set(await ids(ABOUT if is_person else None, id=target.id))
    citing = [c for c in await uow.rows(CITING, ids=messages + versions) if c.id not in about]
    outlasting = await ids(OUTLASTING, ids=[c.id for c in citing], lost=[c.lost for c in citing])
    derived = await ids(DERIVED, ids=[c.id for c in citing])  # these go only with an input
    kept = {*outlasting} - await borrows(uow, outlasting, set(messages)) | {*derived}
    going = about | {c.id for c in citing} - kept
    going.update(await derived_from(uow, going))
    items = {
        "person": [target.id] * is_person,
        "session": await ids(SESSIONS, ids=messages),
        "message": messages,
        "document": await ids(DOCUMENTS, ids=versions),
        "version": versions,
        "blob": await ids(BLOBS, ids=versions),
        "knowledge": sorted(going),
    }
    besides = await uow.one(BESIDES, **items)
    return Extent(items, sorted(kept - going), **besides._asdict())
