-- A search's second round trip: it merges every index's candidates, and loads the visible ones.

-- A scope's recall documents that pass a search's filters. It is inlined.
CREATE FUNCTION projection.recall_entries(v routines.search_view, scope uuid)
RETURNS TABLE (item_id uuid, type smallint, audience uuid, peer_id uuid, said_at timestamptz,
               about_from timestamptz, words integer) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT r.item_id, r.type, r.audience, r.peer_id, r.said_at, r.about_from, r.words
    FROM projection.recall_documents r
    WHERE r.scope_id = scope AND r.type = ANY ((v).types)
      AND (r.audience IN (SELECT unnest((v).audiences))) IS TRUE
      AND ((v).item_ids IS NULL OR r.item_id IN (SELECT unnest((v).item_ids)));
END;

CREATE TYPE routines.date_query AS (
    lists_messages boolean, starts timestamptz[], ends timestamptz[], delay interval,
    peer_ids uuid[], replies boolean, keyword_matches uuid[]);

CREATE FUNCTION projection.date_candidates(v routines.search_view, q routines.date_query, size integer)
RETURNS routines.item_ref[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    everyone CONSTANT uuid := '00000000-0000-0000-0000-000000000000';
    max_per_period CONSTANT integer := 1000;
BEGIN
    IF q.lists_messages THEN  -- the latest of each session, then the one before that, and so on
        RETURN ARRAY(
            SELECT ROW(id, 2)::routines.item_ref FROM ingest.published_participants p, LATERAL (
                SELECT id, occurred_at, row_number() OVER (ORDER BY occurred_at DESC, id DESC) AS place
                FROM ingest.messages_for(v.reader, v.scopes, v.as_of)
                WHERE session_id = p.session_id AND (role <> 'user') = q.replies
                  AND (v.item_ids IS NULL OR id IN (SELECT unnest(v.item_ids)))
                ORDER BY occurred_at DESC, id DESC LIMIT size) message
            WHERE peer_id = v.reader AND scope_id = ANY (v.scopes) AND 2 = ANY (v.types)
            ORDER BY place, occurred_at DESC LIMIT size);
    ELSIF q.starts = '{}' THEN  -- the latest of each person
        RETURN ARRAY(
            SELECT ROW(item_id, type)::routines.item_ref
            FROM unnest(v.scopes) scope, unnest(q.peer_ids) peer, LATERAL (
                SELECT item_id, type, said_at FROM projection.recall_entries(v, scope)
                WHERE peer_id = peer AND said_at <= coalesce(v.as_of, 'infinity')
                ORDER BY said_at DESC LIMIT size) entry
            ORDER BY said_at DESC, item_id DESC LIMIT size);
    END IF;
    -- The items that were said in a period or name a date in it. Keyword matches come first.
    -- Shared items are read apart from the reader's, so that neither can crowd out the other.
    RETURN ARRAY(
        SELECT ROW(item_id, type)::routines.item_ref
        FROM unnest(v.scopes) scope, LATERAL (
            VALUES (ARRAY[everyone]), (v.reader || ARRAY(
                SELECT session_id FROM ingest.published_participants p
                WHERE p.peer_id = v.reader AND scope_id = scope
                  AND (session_id IN (SELECT unnest(v.audiences))) IS TRUE))
        ) AS part (audiences), unnest(q.starts, q.ends) AS period (low, high), LATERAL (
            (SELECT * FROM projection.recall_entries(v, scope)
             WHERE audience = ANY (audiences) AND said_at >= low AND said_at < (SELECT high + q.delay)
             ORDER BY audience, said_at LIMIT max_per_period)
            UNION
            (SELECT * FROM projection.recall_entries(v, scope)
             WHERE audience = ANY (audiences) AND about_from >= low AND about_from < high
             ORDER BY audience, about_from LIMIT max_per_period)) entry
        ORDER BY (item_id IN (SELECT unnest(q.keyword_matches))) DESC, (type = 4) = q.replies DESC,
                 (peer_id = ANY (q.peer_ids)) IS TRUE DESC, said_at < high DESC, words DESC, item_id
        LIMIT size);
END $$;

CREATE TYPE routines.entity_link AS (id uuid, type smallint, origin_ids uuid[]);

-- The items that share a rare name with an origin. A name with over 8 mentions is too common.
CREATE FUNCTION projection.entity_links(v routines.search_view, origins routines.item_ref[])
RETURNS routines.entity_link[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT ROW(item_id, type, array_agg(origin_id))::routines.entity_link FROM (
            SELECT other.*, origin.id AS origin_id,
                   count(*) OVER (PARTITION BY origin.id, own.name) AS mentions
            FROM unnest(origins) origin,
                 LATERAL (SELECT DISTINCT name FROM projection.mentions
                          WHERE item_id = origin.id AND certain ORDER BY name LIMIT 8) own,
                 LATERAL (SELECT item_id, type FROM projection.mentions
                          WHERE scope_id = ANY (v.scopes) AND name = own.name
                            AND audience = ANY (v.audiences) AND type = ANY (v.types)
                            AND (v.item_ids IS NULL OR item_id IN (SELECT unnest(v.item_ids)))
                          LIMIT 9) other) link
        WHERE mentions <= 8 AND item_id <> origin_id GROUP BY item_id, type ORDER BY item_id);
END $$;

CREATE TYPE routines.loaded_statement AS (id uuid, kind text, source_ids uuid[]);
CREATE TYPE routines.item_opening AS (
    id uuid, text text, said_at timestamptz, utc_offset integer,
    relevant_from timestamptz, relevant_until timestamptz);
CREATE TYPE routines.candidate_request AS (
    by_keyword routines.item_ref[], dates routines.date_query, depth integer, needed integer,
    opening_chars integer);
CREATE TYPE routines.candidates AS (
    items bytea, statements routines.loaded_statement[], openings routines.item_opening[],
    links routines.entity_link[], is_exhausted boolean);

-- `items` is an array of `LOADED_ITEM`, which search/load_candidates.py describes.
CREATE FUNCTION projection.load_candidates(
    v routines.search_view, q routines.candidate_request, meaning routines.vector_query,
    target projection.embedding
) RETURNS routines.candidates LANGUAGE plpgsql STABLE AS $$
DECLARE
    no_id CONSTANT uuid := '00000000-0000-0000-0000-000000000000';
    by_date routines.item_ref[] := '{}';
    by_vector routines.item_ref[] := '{}';
    key integer := projection.embedder_key(meaning.embedder);
    unindexed routines.item_ref[];
    r routines.candidates := ROW('', '{}', '{}', '{}', false);
BEGIN
    IF (q.dates).starts IS NOT NULL THEN
        by_date := projection.date_candidates(v, q.dates, q.depth);
    END IF;
    IF target IS NOT NULL THEN
        by_vector := projection.nearest_items(v, meaning, target, q.depth);
    END IF;
    IF cardinality(q.by_keyword) > 0 THEN
        r.links := projection.entity_links(v, (q.by_keyword)[:3]);
    END IF;
    r.is_exhausted := q.depth > greatest(
        cardinality(q.by_keyword), cardinality(by_date), cardinality(by_vector));

    WITH nominated AS (  -- the lists' first items, then their second ones, and so on
        SELECT id, max(type) AS type, min(4 * place + list) AS place FROM (
            SELECT *, 0 FROM unnest(q.by_keyword) WITH ORDINALITY
            UNION ALL SELECT *, 1 FROM unnest(by_date) WITH ORDINALITY
            UNION ALL SELECT *, 2 FROM unnest(by_vector) WITH ORDINALITY
            UNION ALL SELECT id, type, ordinality, 3 FROM unnest(r.links) WITH ORDINALITY
        ) AS entry (id, type, place, list) GROUP BY id ORDER BY 3
    ), candidate AS MATERIALIZED (
        SELECT id, item.* FROM nominated, LATERAL (
            SELECT type, session_id, peer_id, said_at, role, kind
            FROM projection.visible_item(v.reader, v.scopes, v.as_of, id, nominated.type) LIMIT 1) item
        LIMIT q.needed
    ), adjacent AS (  -- the best messages bring the two before them and the two after them
        SELECT turn.*, lag(turn.id) OVER (PARTITION BY centre.id
                                          ORDER BY turn.said_at, turn.id) AS previous_id
        FROM (SELECT * FROM candidate WHERE type = 2 LIMIT least(15, q.needed / 3)) centre, LATERAL (
            SELECT centre.*
            UNION ALL
            (SELECT id, 2, session_id, speaker_id, occurred_at, role, NULL
             FROM ingest.messages_for(v.reader, v.scopes, v.as_of)
             WHERE session_id = centre.session_id AND (occurred_at, id) < (centre.said_at, centre.id)
             ORDER BY occurred_at DESC, id DESC LIMIT 2)
            UNION ALL
            (SELECT id, 2, session_id, speaker_id, occurred_at, role, NULL
             FROM ingest.messages_for(v.reader, v.scopes, v.as_of)
             WHERE session_id = centre.session_id AND (occurred_at, id) > (centre.said_at, centre.id)
             ORDER BY occurred_at, id LIMIT 2)) turn
    ), loaded AS (
        SELECT id, type, session_id, peer_id, said_at, role, kind,
               bool_or(is_candidate) AS is_candidate, any_value(previous_id) AS previous_id
        FROM (SELECT *, NULL::uuid AS previous_id, true AS is_candidate FROM candidate
              UNION ALL SELECT *, false FROM adjacent) each
        GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 1)
    SELECT coalesce(string_agg(
               uuid_send(id) || int4send(type) || uuid_send(coalesce(session_id, id))
               || uuid_send(coalesce(peer_id, no_id)) || timestamptz_send(said_at)
               || boolsend((role <> 'user') IS TRUE) || boolsend(is_candidate)
               || uuid_send(coalesce(previous_id, no_id))
               || float8send(coalesce(-distance, 'NaN')) || int4send(coalesce(passage, -1))
               || timestamptz_send(coalesce(about_from, 'infinity'))
               || timestamptz_send(coalesce(about_until, '-infinity')) || int4send(coalesce(words, 0))
               || boolsend(asks IS TRUE) || boolsend(is_english IS TRUE)
               || boolsend(has_number IS TRUE) || float4send(coalesce(about_self, 0)), ''), ''),
           coalesce(array_agg(ROW(id, kind, ARRAY(
               SELECT CASE WHEN document_id IS NULL THEN observation_id ELSE
                   (document.chunks_spanning(observation_id, span_start, span_end))[1] END
               FROM governance.published_support WHERE knowledge_id = id LIMIT 20
           ))::routines.loaded_statement) FILTER (WHERE type = 1), '{}'),
           array_agg(ROW(id, type)::routines.item_ref) FILTER (WHERE about_self IS NULL)
    INTO r.items, r.statements, unindexed
    FROM loaded LEFT JOIN LATERAL (
        SELECT projection.negative_inner_product(embedding, target) AS distance, passage
        FROM projection.vectors WHERE item_id = id AND embedder = key
        ORDER BY 1 LIMIT 1) nearest ON true
    LEFT JOIN LATERAL (
        SELECT about_from, about_until, words, asks, is_english, has_number, about_self
        FROM projection.recall_documents WHERE item_id = id LIMIT 1) recall ON true;

    IF unindexed IS NOT NULL THEN  -- Python computes their features
        r.openings := ARRAY(
            SELECT ROW(id, left(text, q.opening_chars), said_at, utc_offset,
                       relevant_from, relevant_until)::routines.item_opening
            FROM unnest(unindexed) entry, LATERAL (
                SELECT text, said_at, utc_offset, relevant_from, relevant_until
                FROM projection.visible_item(v.reader, v.scopes, v.as_of, id, entry.type) LIMIT 1) item);
    END IF;
    RETURN r;
END $$;
