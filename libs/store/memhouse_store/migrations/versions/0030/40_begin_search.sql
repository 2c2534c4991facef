-- A search's first round trip: all that needs no vector. Postings and unindexed items are read in
-- one snapshot, so an item that a refresh is moving is in one or the other.

CREATE TYPE routines.name_match AS (name text, alias text, peer_id uuid);

-- A reader knows of a Peer who was in one of their sessions, or whom a statement they see is about.
-- An alias counts if they may see an item that states it, whatever types they search for.
CREATE FUNCTION projection.name_matches(
    v routines.search_view, words text[], phrases text[], lower_case text[]
) RETURNS routines.name_match[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    max_aliases CONSTANT integer := 20;  -- of one name
    matches routines.name_match[];
    others routines.name_match[];
    aliased text[];
BEGIN
    SELECT array_agg(ROW(phrase, NULL, id)::routines.name_match) FILTER (WHERE shares_session),
           array_agg(ROW(phrase, NULL, id)::routines.name_match) FILTER (WHERE shares_session IS NULL),
           ARRAY(SELECT DISTINCT name FROM projection.aliases
                 WHERE scope_id = ANY (v.scopes) AND name = ANY (phrases))
    INTO matches, others, aliased
    FROM unnest(words) phrase, LATERAL (
        SELECT id, (
            SELECT true FROM ingest.published_participants p
            WHERE peer_id = peer.id AND scope_id = ANY (v.scopes) AND (
                SELECT true FROM ingest.published_participants own
                WHERE own.session_id = p.session_id AND own.peer_id = v.reader LIMIT 1)
            LIMIT 1) AS shares_session
        FROM ingest.peer_names peer
        WHERE word = phrase AND NOT (is_surname AND phrase = ANY (lower_case)) OFFSET 0) named;
    matches := coalesce(matches, '{}');
    IF others IS NOT NULL THEN
        matches := matches || ARRAY(
            SELECT other FROM unnest(others) other, LATERAL (
                SELECT FROM (
                    SELECT id FROM governance.published_knowledge WHERE subject_id = other.peer_id
                      AND (shared_in IS NOT NULL OR scope_id IN (SELECT unnest(v.scopes))) OFFSET 0) about,
                LATERAL (SELECT FROM governance.knowledge_for(v.reader, v.scopes, v.as_of) k
                         WHERE k.id = about.id LIMIT 1) visible
                LIMIT 1) known);
    END IF;
    IF aliased = '{}' THEN
        RETURN matches;
    END IF;
    RETURN matches || ARRAY(
        SELECT ROW(name, alias, peer_id)::routines.name_match FROM unnest(aliased) phrase, LATERAL (
            SELECT name, alias, peer_id FROM (
                SELECT name, alias, peer_id, array_agg(item_id) AS ids, array_agg(type) AS types
                FROM projection.aliases WHERE scope_id = ANY (v.scopes) AND name = phrase
                GROUP BY 1, 2, 3 ORDER BY 1, 2, 3) link,
            LATERAL (SELECT FROM unnest(ids, types) AS entry (id, type), LATERAL (
                SELECT FROM projection.visible_item(v.reader, v.scopes, v.as_of, id, entry.type)
                LIMIT 1) item LIMIT 1) visible
            LIMIT max_aliases) link);
END $$;

-- A feed in which one of a scope's indexes is behind, and the last `seq` that the index has.
CREATE TYPE projection.feed_lag AS (scope_id uuid, feed text, reached bigint);

-- The changes after `lag`, for a query to order and limit. It is inlined.
CREATE FUNCTION projection.changes_after(lag projection.feed_lag)
RETURNS TABLE (seq bigint, at timestamptz, resource_id uuid) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT a.seq, a.at, a.resource_id FROM ledger.arrivals a
    WHERE a.scope_id = (lag).scope_id AND a.feed = (lag).feed AND a.seq > (lag).reached;
END;

-- The changes of the feed `versions` name document versions, which are indexed before their commit.
-- So a lag there means missing chunks only after an upgrade, an import, a rebuild or a change of
-- embedder. These are the chunks that no index with such a name has, the latest version's first.
CREATE FUNCTION projection.unindexed_chunks(
    lag projection.feed_lag, index_pattern text, before timestamptz, skip integer, most integer
) RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT chunk.id FROM (
            SELECT at, resource_id FROM projection.changes_after(lag)
            ORDER BY seq DESC LIMIT skip + most) change,
        LATERAL (
            SELECT c.id FROM document.published_chunks c
            WHERE at < before AND c.version_id = resource_id AND c.position >= (
                      SELECT coalesce(max(chunks), 0) FROM projection.versions
                      WHERE version_id = resource_id AND index LIKE index_pattern)
              AND (SELECT state = 'current' FROM ingest.published_versions WHERE id = resource_id)
            ORDER BY c.position OFFSET 0) chunk
        OFFSET skip LIMIT most);
END $$;

-- The `EntryType`s of the items that a feed names.
CREATE FUNCTION projection.types_on_feed(feed text) RETURNS smallint[] LANGUAGE sql IMMUTABLE
RETURN CASE feed WHEN 'knowledge' THEN '{1}'::smallint[] ELSE '{2,3}' END;

-- Whether a lag affects the reader. Only their items count, or a warning would reveal that others
-- exist. It checks 5,000 changes of each feed: for vectors, those from `before` a time, and for
-- keywords, those that `unindexed_matches` does not read when its `max_changes` is `skip`.
CREATE FUNCTION projection.lag_affects(
    v routines.search_view, lags projection.feed_lag[], skip integer, before timestamptz
) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    lag projection.feed_lag;
    ids uuid[];
BEGIN
    FOREACH lag IN ARRAY lags LOOP
        IF lag.feed = 'versions' THEN
            ids := CASE WHEN skip IS NULL THEN projection.unindexed_chunks(lag, '%:%', before, 0, 5000)
                ELSE projection.unindexed_chunks(lag, 'keywords', 'infinity', skip / 10, 5000) END;
        ELSIF skip IS NULL THEN
            ids := ARRAY(SELECT resource_id FROM (
                SELECT * FROM projection.changes_after(lag) ORDER BY seq LIMIT 5000) oldest
                WHERE at < before);
        ELSE
            ids := ARRAY(SELECT resource_id FROM projection.changes_after(lag)
                         ORDER BY seq DESC OFFSET skip LIMIT 5000);
        END IF;
        CONTINUE WHEN ids = '{}';
        IF EXISTS (
            SELECT FROM unnest(ids) id, unnest(projection.types_on_feed(lag.feed)) entry_type, LATERAL (
                SELECT FROM projection.visible_item(v.reader, v.scopes, v.as_of, id, entry_type)
                LIMIT 1) item) THEN
            RETURN true;
        END IF;
    END LOOP;
    RETURN false;
END $$;

-- Whether the reader has a statement that came within `new_for` and has no vector yet, and that
-- keywords may miss because it lacks one of the query's fragments.
CREATE FUNCTION projection.has_new_unembedded(
    v routines.search_view, lags projection.feed_lag[], fragments text[], new_for interval
) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM unnest(lags) lag, LATERAL (
            SELECT at, resource_id FROM projection.changes_after(lag) WHERE lag.feed = 'knowledge'
            ORDER BY seq DESC LIMIT 100) latest,
        LATERAL (
            SELECT projection.folded(text) AS folded
            FROM projection.visible_item(v.reader, v.scopes, v.as_of, resource_id, 1::smallint)
            WHERE at > now() - new_for
              AND (v.item_ids IS NULL OR resource_id = ANY (v.item_ids)) LIMIT 1) item
        WHERE (SELECT bool_and(strpos(folded, fragment) > 0) FROM unnest(fragments) fragment) IS NOT TRUE
          AND (SELECT true FROM projection.vectors
               WHERE item_id = resource_id AND scope_id = lag.scope_id LIMIT 1) IS NULL);
END $$;

CREATE TYPE routines.unindexed_item AS (
    id uuid, type smallint, text text, role text, kind text, unindexed_count bigint);

-- The items that are not in the keyword index yet and have one of the fragments: at most 300, with
-- 128 KiB in all, and those with the rarest fragments first. Only an item's start is searched.
-- It reads a tenth as many chunks as other items, since nearly all of them are long.
CREATE FUNCTION projection.unindexed_matches(
    v routines.search_view, lags projection.feed_lag[], max_changes integer, fragments text[]
) RETURNS routines.unindexed_item[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    matches routines.unindexed_item[];
BEGIN
    WITH unindexed AS MATERIALIZED (
        SELECT id, item.*, projection.folded(text) AS folded FROM (
            SELECT DISTINCT resource_id AS id, projection.types_on_feed(lag.feed) AS entry_types
            FROM unnest(lags) lag, LATERAL (
                (SELECT resource_id FROM projection.changes_after(lag) WHERE lag.feed <> 'versions'
                 ORDER BY seq DESC LIMIT max_changes)
                UNION ALL
                SELECT unnest(projection.unindexed_chunks(
                    lag, 'keywords', 'infinity', 0, max_changes / 10))
                WHERE lag.feed = 'versions') latest
            WHERE v.item_ids IS NULL OR resource_id IN (SELECT unnest(v.item_ids))) change,
        LATERAL (
            SELECT type, left(text, 16384) AS text, role, kind
            FROM unnest(entry_types) entry_type, LATERAL (
                SELECT type, text, role, kind
                FROM projection.visible_item(v.reader, v.scopes, v.as_of, id, entry_type) LIMIT 1) seen
            WHERE entry_type = ANY (v.types) LIMIT 1) item
        -- A statement is on the feed again when another person's private statement contradicts it.
        -- Its postings are still valid, and counting it twice would reveal that in the scores.
        WHERE type <> 1 OR (
            SELECT true FROM (SELECT * FROM projection.keyword_items WHERE item_id = id OFFSET 0) entry
            WHERE scope_id = ANY (v.scopes) AND audience = ANY (v.audiences)
              AND (v.as_of IS NULL OR since <= v.as_of) LIMIT 1) IS NULL
    ), hit AS (
        SELECT id, 1.0 / count(*) OVER (PARTITION BY fragment) AS rarity
        FROM unindexed, unnest(fragments) fragment WHERE strpos(folded, fragment) > 0
    ), likely AS (
        SELECT id, sum(rarity) AS rarity FROM hit GROUP BY id ORDER BY rarity DESC, id DESC LIMIT 300)
    SELECT array_agg(ROW(id, type, text, role, kind,
                         (SELECT count(*) FROM unindexed))::routines.unindexed_item)
    INTO matches
    FROM (SELECT id, type, text, role, kind,
                 sum(octet_length(text)) OVER (ORDER BY rarity DESC, id DESC) AS bytes
          FROM unindexed JOIN likely USING (id)) bounded
    WHERE bytes <= 131072;
    RETURN coalesce(matches, '{}');
END $$;

CREATE INDEX outbox_indexing ON ledger.outbox (account_id) WHERE lane IN ('projection', 'portability');

-- A change commits together with its scope's refresh, so these include every scope whose keyword
-- index is behind. It is NULL while a rebuild or an import has yet to queue some refreshes.
CREATE FUNCTION projection.scopes_being_indexed() RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT CASE WHEN bool_or(kind <> 'refresh') THEN NULL ELSE coalesce(array_agg(scope_id), '{}') END
        FROM (SELECT run.* FROM ledger.outbox, LATERAL (
                  SELECT kind, scope_id FROM ledger.runs WHERE id = run_id LIMIT 1) run
              WHERE lane IN ('projection', 'portability')
              UNION ALL SELECT kind, scope_id FROM ledger.runs WHERE given_up) unfinished
        WHERE kind IN ('refresh', 'rebuild', 'restore'));
END $$;

-- The condition holds for every row, and keeps other queries from choosing this index.
CREATE INDEX totals_by_audience ON projection.totals (audience, account_id) WHERE audience <> scope_id;

-- Those of the selected descendants that have entries or sessions for the reader, or are pending.
CREATE FUNCTION projection.descendants_in_use(s routines.scope_selection, pending uuid[])
RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    reader uuid := (SELECT id FROM ingest.published_peers WHERE key = s.reader_key);
BEGIN
    RETURN ARRAY(
        SELECT id FROM ingest.published_scopes WHERE starts_with(path, s.prefix) AND id = ANY (ARRAY(
            SELECT scope_id FROM projection.totals
            WHERE audience = ANY (ARRAY['00000000-0000-0000-0000-000000000000', reader])
              AND audience <> scope_id
            UNION ALL SELECT scope_id FROM ingest.published_participants WHERE peer_id = reader
        ) || pending));
END $$;

CREATE TYPE routines.search_request AS (
    as_of timestamptz, types smallint[], item_ids uuid[],
    name_words text[], name_phrases text, lower_case text[],
    terms text[], fragments text[], sketch_cursors routines.sketch_cursor[], cached_segments uuid[],
    max_exact integer, max_unindexed integer, many_scopes integer, new_for interval, backlog integer);
CREATE TYPE routines.search_start AS (
    reader_id uuid, scope_ids uuid[], paths text[], availability jsonb,
    audiences uuid[], item_count bigint, total_length bigint, sketched_scopes uuid[],
    new_sketches routines.new_sketches[], embedders text[],
    misses_items boolean, lacks_vectors boolean, expects_vectors boolean,
    names routines.name_match[], names_of_aliases routines.name_match[],
    postings bytea[], unindexed routines.unindexed_item[]);

CREATE FUNCTION projection.begin_search(selection routines.scope_selection, q routines.search_request)
RETURNS routines.search_start LANGUAGE plpgsql STABLE AS $$
DECLARE
    access routines.read_access;
    v routines.search_view;
    totals routines.index_totals;
    pending uuid[];
    watched uuid[];  -- the scopes whose lag is checked
    keyword_lags projection.feed_lag[];
    vector_lags projection.feed_lag[];
    aliases text[];
    r routines.search_start;
BEGIN
    IF selection.prefix IS NOT NULL OR cardinality(selection.ids) > q.many_scopes THEN
        pending := projection.scopes_being_indexed();
    END IF;
    IF pending IS NOT NULL AND selection.prefix IS NOT NULL THEN
        IF EXISTS (SELECT FROM ingest.published_scopes WHERE starts_with(path, selection.prefix)
                   OFFSET q.many_scopes) THEN
            selection.ids := selection.ids || projection.descendants_in_use(selection, pending);
            selection.prefix := NULL;
        END IF;
    END IF;
    access := ingest.read_access(selection);
    v := ROW(access.reader_id, access.scope_ids, q.as_of, q.types, NULL, q.item_ids);
    totals := projection.index_totals(v, q.max_exact);
    v.audiences := totals.audiences;

    watched := v.scopes;
    IF pending IS NOT NULL AND cardinality(watched) > q.many_scopes THEN
        watched := ARRAY(
            (SELECT unnest(watched) INTERSECT SELECT unnest(pending))
            UNION (SELECT unnest(totals.indexed_scopes) ORDER BY 1 LIMIT q.many_scopes));
    END IF;
    -- A vector index is named after its embedder, and no other index's name has a colon.
    SELECT coalesce(array_agg(DISTINCT embedder) FILTER (WHERE embedder IS NOT NULL), '{}'),
           array_agg(ROW(id, feed, keywords)::projection.feed_lag) FILTER (WHERE keywords < head),
           array_agg(ROW(id, feed, vectors)::projection.feed_lag) FILTER (WHERE vectors < head)
    INTO r.embedders, keyword_lags, vector_lags
    FROM (SELECT id, f.feed, keywords, vectors, embedder, (
              SELECT seq FROM ledger.arrivals a WHERE a.scope_id = id AND a.feed = f.feed
                ORDER BY seq DESC LIMIT 1) AS head
          FROM unnest(watched) id, unnest('{sources,knowledge,versions}'::text[]) AS f (feed), LATERAL (
              SELECT coalesce(max(seq) FILTER (WHERE index = 'keywords'), 0) AS keywords,
                     coalesce(min(seq) FILTER (WHERE index LIKE '%:%'), 0) AS vectors,
                     array_agg(index) FILTER (WHERE index LIKE '%:%') AS embedders
              FROM projection.cursors c WHERE c.scope_id = id AND c.feed = f.feed) reached
          LEFT JOIN unnest(embedders) embedder ON true OFFSET 0) feeds;
    r.misses_items := keyword_lags IS NOT NULL
        AND projection.lag_affects(v, keyword_lags, q.max_unindexed, NULL);
    r.lacks_vectors := vector_lags IS NOT NULL
        AND projection.lag_affects(v, vector_lags, NULL, now() - interval '1 minute');
    r.expects_vectors := false;
    IF vector_lags IS NOT NULL AND 1 = ANY (v.types) THEN
        r.expects_vectors := projection.has_new_unembedded(v, vector_lags, q.fragments, q.new_for)
            AND (ledger.refresh_delay(q.backlog, '1 second') = '0') IS TRUE;
    END IF;
    r.unindexed := CASE WHEN keyword_lags IS NULL OR q.fragments = '{}' THEN '{}'
        ELSE projection.unindexed_matches(v, keyword_lags, q.max_unindexed, q.fragments) END;

    -- Follow one more link: an alias may be a Peer's name, or have its own alias.
    r.names := projection.name_matches(
        v, q.name_words, string_to_array(q.name_phrases, E'\n'), q.lower_case);
    IF r.names <> '{}' THEN
        SELECT array_agg(alias) INTO aliases FROM unnest(r.names) WHERE alias IS NOT NULL;
    END IF;
    r.names_of_aliases := CASE WHEN aliases IS NULL THEN '{}'
        ELSE projection.name_matches(v, aliases, aliases, q.lower_case) END;

    r.postings := projection.keyword_postings(
        totals.indexed_scopes, v.audiences, q.terms, q.cached_segments);
    r.new_sketches := CASE WHEN totals.sketched_scopes = '{}' THEN '{}'
        ELSE projection.new_sketches(q.sketch_cursors, totals.sketched_scopes) END;
    r.availability := ledger.model_availability();
    r.reader_id := v.reader;
    r.scope_ids := access.scope_ids;
    r.paths := access.paths;
    r.audiences := totals.audiences;
    r.item_count := totals.item_count;
    r.total_length := totals.total_length;
    r.sketched_scopes := totals.sketched_scopes;
    RETURN r;
END $$;
