-- Smaller rows and indexes for vectors, and candidates by meaning.

-- What a vector stores of its embedder's identity.
CREATE FUNCTION projection.embedder_key(identity text) RETURNS integer LANGUAGE sql STABLE
RETURN ('x' || left(encode(sha256(convert_to(identity, 'UTF8')), 'hex'), 8))::bit(32)::integer;

CREATE FUNCTION projection.embedding_bytes(embedding halfvec) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN halfvec_send(embedding);

-- There is no unique key: every writer holds its scope's lock. `sketch` is empty in a small scope.
DROP INDEX projection.vectors_in_order, projection.vectors_by_audience;
ALTER TABLE projection.vectors DROP CONSTRAINT vectors_pkey,
    ALTER embedder TYPE integer USING projection.embedder_key(embedder),
    ALTER embedding SET STATISTICS 0, ALTER sketch SET STATISTICS 0;
CREATE INDEX vectors_of_item ON projection.vectors (item_id);
CREATE INDEX vectors_by_audience ON projection.vectors (scope_id, audience, type);
-- The condition holds for every row. Only the query for new sketches states it, so no other can
-- choose this index, and read the vectors of all of a scope's readers.
CREATE INDEX vectors_in_order ON projection.vectors (scope_id, serial) WHERE serial > 0;

CREATE TYPE routines.item_ref AS (id uuid, type smallint);
CREATE TYPE routines.index_totals AS (
    audiences uuid[], item_count bigint, total_length bigint,
    indexed_scopes uuid[], sketched_scopes uuid[]);
CREATE TYPE routines.sketch_cursor AS (scope_id uuid, embedder text, serial bigint);
CREATE TYPE routines.new_sketches AS (scope_id uuid, serial bigint, packed bytea, unsketched bytea);
CREATE TYPE routines.vector_query AS (
    embedder text, strides integer[], exact_scopes uuid[], shortlist uuid[]);

-- The totals affect scores and the choice of algorithm, so they count only the reader's audiences.
-- Unless `v` names them, those are everyone, the reader, and each of the reader's sessions that has
-- entries of its own. Above `max_exact` passages, each scope with a tenth of that is sketched.
CREATE FUNCTION projection.index_totals(v routines.search_view, max_exact integer)
RETURNS routines.index_totals LANGUAGE plpgsql STABLE AS $$
DECLARE
    own uuid[] := coalesce(
        v.audiences, array_remove(ARRAY['00000000-0000-0000-0000-000000000000', v.reader], NULL));
    result routines.index_totals;
BEGIN
    WITH total AS MATERIALIZED (
        SELECT scope_id, audience, items, length FROM projection.totals
        WHERE scope_id = ANY (v.scopes) AND audience = ANY (own || ARRAY(
            SELECT session_id FROM ingest.published_participants
            WHERE v.audiences IS NULL AND peer_id = v.reader AND scope_id = ANY (v.scopes))))
    SELECT own || ARRAY(SELECT audience FROM total WHERE audience <> ALL (own)),
           coalesce(sum(items), 0), coalesce(sum(length), 0), coalesce(array_agg(scope_id), '{}'),
           coalesce(CASE WHEN sum(items) > max_exact
                    THEN array_agg(scope_id) FILTER (WHERE items > max_exact / 10) END, '{}')
    INTO result
    FROM (SELECT scope_id, sum(items) AS items, sum(length) AS length FROM total GROUP BY 1) scope;
    RETURN result;
END $$;

CREATE FUNCTION projection.new_sketches(cursors routines.sketch_cursor[], scopes uuid[])
RETURNS routines.new_sketches[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT ROW(c.scope_id, newer.serial, packed, unsketched)::routines.new_sketches
        FROM unnest(cursors) c, LATERAL (
            SELECT max(serial) AS serial,
                   coalesce(string_agg(sketch || entry, '') FILTER (WHERE sketch <> ''), '') AS packed,
                   coalesce(string_agg(projection.embedding_bytes(embedding) || entry, '')
                            FILTER (WHERE sketch = ''), '') AS unsketched
            FROM (SELECT serial, sketch, embedding, uuid_send(item_id) || int2send(type)
                         || uuid_send(audience) || timestamptz_send(since) AS entry
                  FROM projection.vectors
                  WHERE scope_id = c.scope_id AND serial > c.serial AND serial > 0
                    AND embedder = (SELECT projection.embedder_key(c.embedder))
                  ORDER BY serial) vector) newer
        WHERE c.scope_id = ANY (scopes) AND newer.serial IS NOT NULL);
END $$;

-- Ranks items by their nearest passage, and mixes their groups as `CandidateMix` does.
CREATE FUNCTION projection.nearest_items(
    v routines.search_view, q routines.vector_query, target projection.embedding, size integer
) RETURNS routines.item_ref[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    strides integer[] := q.strides;
    -- Variables are quicker than fields, in a condition on each row.
    types smallint[] := v.types;
    as_of timestamptz := v.as_of;
    item_ids uuid[] := v.item_ids;
    takes_all boolean := types @> '{1,2,3,4,5}' AND as_of IS NULL AND item_ids IS NULL;
    passages bigint := 2 * size;
    nearest routines.item_ref[];
    is_short boolean;
    key integer := projection.embedder_key(q.embedder);
BEGIN
    -- Keeping only each group's nearest passages is far quicker than sorting them all. If those are
    -- of too few items, as with long messages, it tries again with more.
    LOOP
        WITH exact AS MATERIALIZED (
            SELECT near.* FROM (VALUES (1, 3), (4, 4), (5, 5)) AS grouped (low, high), LATERAL (
                SELECT item_id, type, projection.negative_inner_product(embedding, target) AS distance
                FROM projection.vectors
                WHERE audience = ANY (v.audiences) AND scope_id = ANY (q.exact_scopes)
                  AND type BETWEEN low AND high AND embedder = key
                  AND (takes_all OR type = ANY (types) AND (as_of IS NULL OR since <= as_of)
                       AND (item_ids IS NULL OR item_id IN (SELECT unnest(item_ids))))
                ORDER BY 3, 1 LIMIT passages) near)
        SELECT ARRAY(
            SELECT ROW(id, type)::routines.item_ref FROM (
                SELECT item_id AS id, type, min(distance) AS distance FROM (
                    TABLE exact
                    UNION ALL
                    SELECT listed.* FROM unnest(q.shortlist) id, LATERAL (
                        SELECT item_id, type, projection.negative_inner_product(embedding, target)
                        FROM projection.vectors
                        WHERE item_id = id AND embedder = key AND (type = ANY (types)) IS TRUE
                        OFFSET 0) listed
                ) passage GROUP BY 1, 2) item
            ORDER BY row_number() OVER (PARTITION BY greatest(type, 3) ORDER BY distance, id)
                         * strides[greatest(type, 3) - 2],
                     distance, id
            LIMIT size),
            EXISTS (SELECT FROM exact GROUP BY greatest(type, 3)
                    HAVING count(*) = passages AND count(DISTINCT item_id) < size)
        INTO nearest, is_short;
        EXIT WHEN NOT is_short;
        passages := 8 * passages;
    END LOOP;
    RETURN nearest;
END $$;

CREATE TYPE routines.compared_text AS (
    id uuid, scope_id uuid, statement text, audiences uuid[], sketched_scopes uuid[]);
CREATE TYPE routines.compared_texts AS (
    holds_lease boolean, statements routines.compared_text[], availability jsonb);

-- Those of the statements that are in the run's scope. Without ids, it is the run's message, read
-- like a statement that its speaker owns. Each is compared with shared statements and its owner's.
CREATE FUNCTION projection.texts_to_compare(
    run_id uuid, ids uuid[], max_chars integer, max_exact integer
) RETURNS routines.compared_text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT ROW(id, scope_id, text, audiences, (projection.index_totals(
                   ROW(NULL, ARRAY[scope_id], NULL, NULL, audiences, NULL), max_exact)).sketched_scopes
               )::routines.compared_text
        FROM (SELECT id, scope_id, left(content, max_chars) AS text, speaker_id AS owner_id
              FROM ingest.masked_messages WHERE ids IS NULL AND id = run_id
              UNION ALL
              SELECT id, scope_id, statement, owner_id FROM governance.published_knowledge
              WHERE id = ANY (ids) AND scope_id = (SELECT scope_id FROM ledger.runs WHERE id = run_id)
        ) compared,
        array_remove(ARRAY['00000000-0000-0000-0000-000000000000', owner_id], NULL) audiences
        ORDER BY id);
END $$;
