-- Who sees what. Every read selects from these functions, which PostgreSQL inlines into the query.
-- `scopes` are those that the caller may read for this reader. `as_of` is valid time, or null.

CREATE FUNCTION governance.knowledge_for(reader uuid, scopes uuid[], as_of timestamptz)
RETURNS SETOF governance.published_knowledge LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM governance.published_knowledge k
    WHERE k.scope_id = ANY (scopes)
      AND CASE
          WHEN k.state IN ('active', 'needs_revalidation')
              THEN k.sensitivity IN ('public', 'internal') OR k.target <> 'peer'
                   OR reader = k.subject_id OR reader = ANY (k.said_by)
          WHEN k.state = 'provisional'
              THEN reader = ANY (k.said_by) OR reader = ANY (k.uploaded_by)
                   OR (reader = k.subject_id AND k.document_ids <> '{}')
          ELSE false
      END
      AND (as_of IS NULL OR (coalesce(k.relevant_from, k.said_at) <= as_of
                             AND as_of <= coalesce(k.relevant_until, 'infinity')));
END;

-- What search withholds: for curators, and for a subject as their own record.
CREATE FUNCTION governance.withheld_knowledge_for(reader uuid, scopes uuid[], curated uuid[])
RETURNS SETOF governance.published_knowledge LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM governance.published_knowledge k
    WHERE k.scope_id = ANY (scopes)
      AND k.state NOT IN ('active', 'needs_revalidation')
      AND (k.scope_id = ANY (curated) OR (reader = k.subject_id AND k.state <> 'provisional'));
END;

CREATE FUNCTION ingest.messages_for(reader uuid, scopes uuid[], as_of timestamptz)
RETURNS SETOF ingest.published_messages LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM ingest.published_messages m
    WHERE m.scope_id = ANY (scopes)
      AND EXISTS (SELECT FROM ingest.published_participants p
                  WHERE p.session_id = m.session_id AND p.peer_id = reader)
      AND (as_of IS NULL OR m.occurred_at <= as_of);
END;

CREATE VIEW document.current_chunks AS
SELECT c.id, v.scope_id, v.document_id, c.page, c.heading, c.text, v.occurred_at, v.utc_offset
FROM document.chunks c JOIN ingest.published_versions v ON v.id = c.version_id
WHERE v.state = 'current';
GRANT SELECT ON document.current_chunks TO memhouse_projection;

CREATE FUNCTION document.chunks_for(scopes uuid[], as_of timestamptz)
RETURNS SETOF document.current_chunks LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM document.current_chunks c
    WHERE c.scope_id = ANY (scopes) AND (as_of IS NULL OR c.occurred_at <= as_of);
END;

GRANT EXECUTE ON FUNCTION governance.knowledge_for
    TO memhouse_document, memhouse_governance, memhouse_ingest, memhouse_projection;
GRANT EXECUTE ON FUNCTION governance.withheld_knowledge_for TO memhouse_governance;
GRANT EXECUTE ON FUNCTION ingest.messages_for, document.chunks_for TO memhouse_projection;
