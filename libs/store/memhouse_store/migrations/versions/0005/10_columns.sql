-- Tags are a JSON array of strings, and metadata is a flat JSON object. Each is null when empty.

ALTER TABLE ingest.messages ADD tags jsonb, ADD metadata jsonb;
ALTER TABLE ingest.versions ADD tags jsonb, ADD metadata jsonb;
ALTER TABLE document.connectors ADD tags jsonb, ADD metadata jsonb;  -- for the files that it syncs

-- Uploading the same bytes again changes only these, so nothing is parsed or extracted again.
GRANT UPDATE (tags, metadata) ON ingest.versions TO memhouse_ingest;

CREATE OR REPLACE VIEW ingest.published_messages AS
SELECT id, scope_id, session_id, speaker_id, role, content, occurred_at, utc_offset, created_at,
       extracted_at, gave_statements, shared, with_peer_id, tags, metadata
FROM ingest.messages;
CREATE OR REPLACE VIEW ingest.published_versions AS
SELECT id, document_id, number, scope_id, blob_id, hash, size, file_name, uploader_id, occurred_at,
       utc_offset, created_at, state, attempt_count, refused, tags, metadata
FROM ingest.versions;

-- For a declaration of sharing that reaches back: what is still to be extracted follows it, and so
-- do the tags and metadata that statements inherit.
CREATE FUNCTION ingest.set_pending_sharing(scope_ids uuid[], is_wanted boolean)
RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    UPDATE ingest.messages SET shared = is_wanted
    WHERE (extracted_at IS NULL OR tags IS NOT NULL OR metadata IS NOT NULL)
      AND scope_id = ANY (scope_ids) AND shared <> is_wanted;
END;
GRANT EXECUTE ON FUNCTION ingest.set_pending_sharing TO memhouse_governance;
