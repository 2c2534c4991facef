-- A statement stores no tags or metadata. It inherits those of its sources when it is read.

-- The sources that now support a statement, with only what this reader may know of each.
--
-- A source's tags, metadata and time are known to
--   * whoever may read the source;
--   * every reader of its scope, if it was said in a shared scope and the statement is still shared;
--   * a curator, while the statement awaits their review. `curated` are the scopes that they curate.
-- So promoting a statement from a private conversation publishes its words, and not its tags. Of
-- such a source others know only the times that the statement shows: when it was first and last said.
CREATE FUNCTION governance.sources_for(reader uuid, scopes uuid[], curated uuid[], knowledge uuid)
RETURNS TABLE (
    id uuid, session_id uuid, role text, occurred_at timestamptz, tags jsonb, metadata jsonb
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.observation_id, CASE WHEN is_readable THEN s.session_id END, s.role,
           CASE WHEN is_known OR s.occurred_at IN (k.said_at, k.last_said_at) THEN s.occurred_at END,
           CASE WHEN is_known THEN s.tags END, CASE WHEN is_known THEN s.metadata END
    FROM (SELECT owner_id, said_at, last_said_at,
                 scope_id = ANY (curated) AND awaits_review AND derivation IS NULL AS under_review
          FROM governance.published_knowledge WHERE id = knowledge LIMIT 1) k,
         (SELECT observation_id, document_id FROM governance.published_support
          WHERE knowledge_id = knowledge OFFSET 0) p,
         LATERAL (
             SELECT m.scope_id, m.session_id, m.role, m.occurred_at, m.tags, m.metadata, m.shared,
                    (SELECT true FROM ingest.published_participants
                     WHERE session_id = m.session_id AND peer_id = reader) AS is_readable
             FROM ingest.published_messages m WHERE m.id = p.observation_id AND p.document_id IS NULL
             UNION ALL
             SELECT v.scope_id, NULL, NULL, v.occurred_at, v.tags, v.metadata, false,
                    (SELECT d.owner_id IS NULL OR d.owner_id = reader
                     FROM ingest.published_documents d WHERE d.id = v.document_id)
             FROM ingest.published_versions v WHERE v.id = p.observation_id
             LIMIT 1) s,
         LATERAL (SELECT k.under_review OR (s.scope_id = ANY (scopes) AND (
                             s.is_readable OR (s.shared AND k.owner_id IS NULL))) AS is_known) rule;
END;
GRANT EXECUTE ON FUNCTION governance.sources_for TO memhouse_governance, memhouse_projection;

-- The next two are in PL/pgSQL so that a connection plans each only once. Their limits bound the
-- size of a statement that was said very many times, and keep what was said last.

-- The tags of all of a statement's sources, the latest source's first.
CREATE FUNCTION governance.tags_for(reader uuid, scopes uuid[], curated uuid[], knowledge uuid)
RETURNS jsonb LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN to_jsonb(ARRAY(
        SELECT tag FROM (
            SELECT DISTINCT ON (tag) tag, occurred_at, id, place
            FROM governance.sources_for(reader, scopes, curated, knowledge),
                 jsonb_array_elements_text(tags) WITH ORDINALITY AS element (tag, place)
            ORDER BY tag, occurred_at DESC, id DESC) latest
        ORDER BY occurred_at DESC, id DESC, place LIMIT 128));
END $$;

-- The metadata of all of a statement's sources. Of two values for a key, the later one holds.
CREATE FUNCTION governance.metadata_for(reader uuid, scopes uuid[], curated uuid[], knowledge uuid)
RETURNS jsonb LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM (
            SELECT key, value FROM (
                SELECT DISTINCT ON (key) key, value, occurred_at
                FROM governance.sources_for(reader, scopes, curated, knowledge), jsonb_each(metadata)
                ORDER BY key, occurred_at DESC, id DESC) latest
            ORDER BY occurred_at DESC, key LIMIT 128) kept);
END $$;
GRANT EXECUTE ON FUNCTION governance.tags_for, governance.metadata_for
    TO memhouse_document, memhouse_governance, memhouse_ingest, memhouse_projection;
