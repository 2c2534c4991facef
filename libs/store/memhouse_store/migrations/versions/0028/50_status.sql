-- A message's status in one round trip. ingest/message_status.py describes the columns.
--
-- `selection` is a `routines.scope_selection` at the message's scope, or null if the caller does not
-- know that yet. Without it, `paths` and `knowledge` are null.
CREATE FUNCTION routines.message_status(
    service text, account uuid, message uuid, reader_key text, pinned boolean, selection jsonb
) RETURNS TABLE (
    path text, last_error_class text, tags jsonb, metadata jsonb, status text,
    attempt_count integer, refused jsonb, is_readers boolean, forgotten uuid[],
    reader_id uuid, scope_ids uuid[], paths text[], knowledge jsonb
) LANGUAGE plpgsql STABLE SET TimeZone = 'UTC'
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
#variable_conflict use_column
DECLARE
    reader uuid;
    scopes uuid[];
    supported uuid[];
BEGIN
    PERFORM routines.enter(service, account);
    reader := (SELECT id FROM ingest.peers WHERE key = reader_key);
    -- An extracted message has its result in its own row, because its run may have been pruned.
    SELECT s.path, r.last_error_class, m.tags, m.metadata,
           CASE WHEN m.extracted_at IS NOT NULL THEN 'completed'
                WHEN r.given_up THEN r.state ELSE 'pending' END,
           coalesce(m.attempt_count, r.attempt - r.snoozes, 0),
           coalesce(m.refused, r.outcome, '{}'),
           (reader_key = c.owner_key OR (c.owner_key = '' AND NOT c.is_group AND NOT pinned)
            OR m.with_peer_id = reader OR ingest.takes_part(reader, c.id)) IS TRUE,
           CASE WHEN m.speaker_id = reader
                THEN ARRAY(SELECT knowledge_id FROM governance.published_forgettings
                           WHERE observation_id = message ORDER BY 1)
                ELSE '{}' END
    INTO path, last_error_class, tags, metadata, status, attempt_count, refused, is_readers, forgotten
    FROM ingest.messages m
    JOIN ingest.sessions c ON c.id = m.session_id
    JOIN ingest.scopes s ON s.id = m.scope_id
    LEFT JOIN ledger.runs r ON r.id = message
    WHERE m.id = message;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    IF selection IS NOT NULL AND (pinned OR status = 'completed') THEN
        SELECT access.reader_id, access.scope_ids, access.paths INTO reader_id, scopes, paths
        FROM ingest.read_access(jsonb_populate_record(NULL::routines.scope_selection, selection)) access;
        scope_ids := scopes;
        IF status = 'completed' THEN
            supported := ARRAY(SELECT knowledge_id FROM governance.published_support
                               WHERE observation_id = message);
        END IF;
        IF supported <> '{}' THEN
            knowledge := (
                SELECT jsonb_agg(to_jsonb(k) || jsonb_build_object(
                           'tags', governance.tags_for(reader, scopes, '{}', k.id),
                           'metadata', governance.metadata_for(reader, scopes, '{}', k.id))
                       ORDER BY k.id)
                FROM governance.knowledge_for(reader, scopes, NULL) k WHERE k.id = ANY (supported));
        END IF;
    END IF;
    RETURN NEXT;
END $$;
