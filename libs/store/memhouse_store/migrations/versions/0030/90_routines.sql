-- The routines that read. On a replica, `primary_at` is what it must have replayed first.
-- Each is VOLATILE and calls one STABLE function, which so has one snapshot, taken after that check.

-- These queries only follow indexes. Planning them anew would take longer than running them.
CREATE FUNCTION projection.begin_read(primary_at routines.wal_position) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('plan_cache_mode', 'force_generic_plan', true),
            set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
            set_config('max_parallel_workers_per_gather', '0', true);
    IF primary_at.lsn IS NOT NULL THEN
        PERFORM ledger.await_replay(primary_at);
    END IF;
END $$;

CREATE FUNCTION routines.read_access(
    service text, account uuid, primary_at routines.wal_position,
    selection routines.scope_selection
) RETURNS routines.read_access LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, account);
    PERFORM projection.begin_read(primary_at);
    RETURN ingest.read_access(selection);
END $$;

CREATE FUNCTION routines.begin_search(
    service text, account uuid, primary_at routines.wal_position,
    selection routines.scope_selection, q routines.search_request
) RETURNS routines.search_start LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, account);
    PERFORM projection.begin_read(primary_at);
    RETURN projection.begin_search(selection, q);
END $$;

CREATE FUNCTION routines.load_candidates(
    service text, account uuid, primary_at routines.wal_position,
    v routines.search_view, q routines.candidate_request, meaning routines.vector_query,
    target projection.embedding
) RETURNS routines.candidates LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, account);
    PERFORM projection.begin_read(primary_at);
    RETURN projection.load_candidates(v, q, meaning, target);
END $$;

CREATE FUNCTION routines.read_items(
    service text, account uuid, primary_at routines.wal_position,
    v routines.search_view, q routines.item_request, cards routines.card_request
) RETURNS routines.items LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, account);
    PERFORM projection.begin_read(primary_at);
    RETURN projection.read_items(v, q, cards);
END $$;

CREATE FUNCTION routines.read_tags(
    service text, account uuid, primary_at routines.wal_position,
    v routines.search_view, items routines.item_ref[]
) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, account);
    PERFORM projection.begin_read(primary_at);
    RETURN projection.tags_of(v, items);
END $$;

CREATE FUNCTION routines.new_sketches(
    service text, account uuid, primary_at routines.wal_position,
    cursors routines.sketch_cursor[], scopes uuid[]
) RETURNS routines.new_sketches[] LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, account);
    PERFORM projection.begin_read(primary_at);
    RETURN projection.new_sketches(cursors, scopes);
END $$;

CREATE FUNCTION routines.nearest_items(
    service text, account uuid, primary_at routines.wal_position,
    v routines.search_view, q routines.vector_query, target projection.embedding, size integer
) RETURNS routines.item_ref[] LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, account);
    PERFORM projection.begin_read(primary_at);
    RETURN projection.nearest_items(v, q, target, size);
END $$;

CREATE FUNCTION routines.texts_to_compare(
    service text, account uuid, primary_at routines.wal_position,
    run_id uuid, attempt integer, ids uuid[], max_chars integer, max_exact integer
) RETURNS routines.compared_texts LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, account);
    PERFORM projection.begin_read(primary_at);
    RETURN ROW(ledger.holds_lease(run_id, attempt),
               projection.texts_to_compare(run_id, ids, max_chars, max_exact),
               ledger.model_availability());
END $$;

GRANT EXECUTE ON FUNCTION
    projection.begin_read, projection.visible_item, projection.index_totals, projection.new_sketches,
    projection.nearest_items, projection.folded, projection.name_matches, projection.changes_after,
    projection.types_on_feed, projection.lag_affects, projection.unindexed_matches,
    projection.begin_search, projection.date_candidates, projection.recall_entries,
    projection.entity_links, projection.load_candidates, projection.read_statements,
    projection.contradictions_of, projection.has_tags, projection.tags_of, projection.read_cards,
    projection.read_items, projection.embedder_key, projection.embedding_bytes,
    projection.texts_to_compare, projection.scopes_being_indexed, projection.descendants_in_use,
    projection.unindexed_chunks, projection.has_new_unembedded
TO memhouse_projection;
