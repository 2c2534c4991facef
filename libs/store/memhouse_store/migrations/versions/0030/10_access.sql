-- Who reads, where, and what they may see there.

-- The fields of the types in `routines` are described by their Python twins, here `ScopeSelection`.
CREATE TYPE routines.scope_selection AS (
    reader_key text, ids uuid[], root_id uuid, prefix text,
    access_ids uuid[], folded_paths text[], folded_prefix text);
CREATE TYPE routines.read_access AS (reader_id uuid, scope_ids uuid[], paths text[]);

CREATE INDEX private_scopes ON ingest.scopes (account_id) WHERE member_keys IS NOT NULL;

-- The selected scopes, but for those at or below a private scope of which the reader is no member.
-- Paths are compared folded, so "/hr " closes "/hr". The root is listed even if nothing was written
-- to it, because shared statements are shown there.
-- As a SECURITY DEFINER, it keeps one plan for all services.
CREATE FUNCTION ingest.read_access(s routines.scope_selection) RETURNS routines.read_access
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET jit = off AS $$
DECLARE
    access routines.read_access;
    closed jsonb;  -- as a set, in which the root is ''
BEGIN
    SELECT jsonb_object_agg(rtrim(folded_path, '/'), true),
           (SELECT id FROM ingest.peers WHERE key = s.reader_key)
    INTO closed, access.reader_id
    FROM (SELECT folded_path, member_keys FROM ingest.folded_lineage(s.access_ids, s.folded_paths)
          UNION ALL
          SELECT folded_path, member_keys FROM ingest.scopes
          WHERE s.folded_prefix IS NOT NULL AND member_keys IS NOT NULL
            AND starts_with(folded_path, s.folded_prefix)) scope
    WHERE member_keys IS NOT NULL AND (s.reader_key = ANY (member_keys)) IS NOT TRUE;

    SELECT coalesce(array_agg(id), '{}'), coalesce(array_agg(path), '{}')
    INTO access.scope_ids, access.paths
    FROM (SELECT id, path, folded_path FROM ingest.scopes WHERE id = ANY (s.ids) AND path <> '/'
          UNION ALL
          SELECT id, path, folded_path FROM ingest.scopes
          WHERE s.prefix IS NOT NULL AND starts_with(path, s.prefix) AND path <> '/'
          UNION ALL
          SELECT s.root_id, '/', '/' WHERE s.root_id IS NOT NULL) scope
    WHERE CASE WHEN closed IS NULL THEN true
               WHEN closed ? rtrim(folded_path, '/') THEN false
               ELSE NOT closed ?| ARRAY(
                   SELECT array_to_string(levels[:depth], '/')
                   FROM string_to_array(folded_path, '/') levels,
                        generate_series(1, cardinality(levels) - 1) depth) END;
    RETURN access;
END $$;
GRANT EXECUTE ON FUNCTION ingest.read_access TO memhouse_service;

-- The item that an index entry names, if the reader may see it. `entry_type` is an `EntryType`, and
-- `type` an `ItemType`. It is inlined, so a query pays only for the columns that it selects.
-- A chunk from the middle of a section is also found by that section's headings.
CREATE FUNCTION projection.visible_item(
    reader uuid, scopes uuid[], as_of timestamptz, item_id uuid, entry_type smallint
) RETURNS TABLE (
    type integer, session_id uuid, peer_id uuid, said_at timestamptz, role text, kind text,
    text text, utc_offset integer, relevant_from timestamptz, relevant_until timestamptz
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT 1, NULL::uuid, k.subject_id, k.said_at, NULL::text, k.kind,
           k.statement, k.utc_offset, k.relevant_from, k.relevant_until
    FROM governance.knowledge_for(reader, scopes, as_of) k
    WHERE entry_type IN (1, 5) AND k.id = item_id
    UNION ALL
    SELECT 2, m.session_id, m.speaker_id, m.occurred_at, m.role, NULL,
           m.content, m.utc_offset, NULL, NULL
    FROM ingest.messages_for(reader, scopes, as_of) m
    WHERE entry_type IN (2, 4) AND m.id = item_id
    UNION ALL
    SELECT 3, NULL, NULL, c.occurred_at, NULL, NULL,
           concat_ws(E'\n', c.heading, c.text), c.utc_offset, NULL, NULL
    FROM document.chunks_for(reader, scopes, as_of) c
    WHERE entry_type = 3 AND c.id = item_id;
END;

-- What every step of one search needs: `SearchView.argument`. The last three only choose candidates.
CREATE TYPE routines.search_view AS (
    reader uuid, scopes uuid[], as_of timestamptz,
    types smallint[], audiences uuid[], item_ids uuid[]);
