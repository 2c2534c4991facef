-- The keyword index becomes packed segments. indexing/keyword_segments.py describes their format.
-- It starts empty, and each scope's next refresh fills it.

DROP TABLE projection.postings;

-- An item's recall document is now written with its postings, and says what those are.
TRUNCATE projection.recall_documents;
ALTER TABLE projection.recall_documents
    ADD since timestamptz NOT NULL,
    ADD fingerprint bigint,  -- of what was indexed, or null if the item has no terms
    ADD keyword_audiences uuid[];  -- null if `audience` is the only one
ALTER TABLE projection.recall_documents ALTER fingerprint SET STATISTICS 0;

-- Which items have postings, for which audiences.
CREATE VIEW projection.keyword_items WITH (security_invoker) AS
SELECT account_id, scope_id, item_id, listed.audience, since, fingerprint
FROM projection.recall_documents r,
     unnest(coalesce(keyword_audiences, ARRAY[r.audience])) AS listed (audience)
WHERE fingerprint IS NOT NULL;
GRANT SELECT ON projection.keyword_items TO memhouse_projection;

-- A segment is a small inverted index that never changes. Its `pool` is its only audience, or else
-- the greatest id, for a segment that a scope's group sessions share.
CREATE TABLE projection.keyword_segments (
    account_id uuid NOT NULL,
    scope_id uuid NOT NULL,
    pool uuid NOT NULL,
    id uuid NOT NULL,
    tier smallint NOT NULL,  -- of size. Segments of one tier are merged.
    blocks smallint NOT NULL,
    audiences uuid[] STORAGE EXTERNAL NOT NULL,
    items bytea STORAGE EXTERNAL NOT NULL,
    lengths bytea STORAGE EXTERNAL NOT NULL,
    postings jsonb STORAGE MAIN NOT NULL  -- block 0, which is the only one of a small segment
) WITH (toast_tuple_target = 8160);  -- a compressed block would be unpacked again for each term
CREATE INDEX keyword_segments_in_pool ON projection.keyword_segments (scope_id, pool);
ALTER TABLE projection.keyword_segments ALTER audiences SET STATISTICS 0,
    ALTER items SET STATISTICS 0, ALTER lengths SET STATISTICS 0, ALTER postings SET STATISTICS 0;
CALL ledger.protect('projection.keyword_segments', 'rebuildable');

CREATE TABLE projection.keyword_blocks (
    account_id uuid NOT NULL,
    segment_id uuid NOT NULL,
    number smallint NOT NULL,
    postings jsonb STORAGE EXTERNAL NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX keyword_blocks_in_segment ON projection.keyword_blocks (segment_id, number);
ALTER TABLE projection.keyword_blocks ALTER postings SET STATISTICS 0;
CALL ledger.protect('projection.keyword_blocks', 'rebuildable');

GRANT SELECT, INSERT, DELETE ON projection.keyword_segments, projection.keyword_blocks
    TO memhouse_projection;

-- The postings of some terms, with the items of each segment that has any and is for one of the
-- audiences, unless the caller has them already. search/posting_lists.py unpacks the result.
CREATE FUNCTION projection.keyword_postings(
    scopes uuid[], wanted uuid[], terms text[], cached_segments uuid[] DEFAULT '{}'
) RETURNS bytea[] LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    RETURN (
        WITH query AS MATERIALIZED (
            SELECT term, int4send(at::integer - 1) AS at,
                   get_byte(digest, 0) * 256 + get_byte(digest, 1) AS hash
            FROM unnest(terms) WITH ORDINALITY AS t (term, at),
                 LATERAL (SELECT sha256(convert_to(term, 'UTF8')) AS digest) d)
        SELECT array_remove(ARRAY[
            string_agg(int4send(length(is_wanted)) || int4send(length(items))
                       || int4send(length(lengths)) || int4send(octet_length(found.lists))
                       || uuid_send(id) || uuid_send(scope_id), ''),
            string_agg(is_wanted, ''),
            string_agg(CASE WHEN id IN (SELECT unnest(cached_segments)) THEN '' ELSE items END, ''),
            string_agg(CASE WHEN id IN (SELECT unnest(cached_segments)) THEN '' ELSE lengths END, ''),
            string_agg(found.headers, ''), textsend(string_agg(found.lists, ''))], NULL)
        FROM projection.keyword_segments s, LATERAL (
            SELECT string_agg(boolsend(audience IN (SELECT unnest(wanted))), '') AS is_wanted
            FROM unnest(s.audiences) audience
        ) mask, LATERAL (
            SELECT string_agg(at || int4send(octet_length(list)), '') AS headers,
                   string_agg(list, '') AS lists
            FROM (SELECT at, CASE hash % s.blocks WHEN 0 THEN s.postings ->> term ELSE (
                      SELECT b.postings ->> term FROM projection.keyword_blocks b
                      WHERE segment_id = s.id AND number = hash % s.blocks LIMIT 1) END AS list
                  FROM query WHERE position('\x01' IN is_wanted) > 0 OFFSET 0) each_term
        ) found
        WHERE scope_id = ANY (scopes)
          AND pool = ANY (wanted || 'ffffffff-ffff-ffff-ffff-ffffffffffff'::uuid)
          AND (s.blocks > 1 OR s.postings ?| terms) AND found.lists IS NOT NULL);
END $$;
GRANT EXECUTE ON FUNCTION projection.keyword_postings TO memhouse_projection;

-- The segments unpacked, with a row for each term, passage and audience. It is for inspection.
CREATE VIEW projection.postings WITH (security_invoker) AS
SELECT account_id, scope_id, posting.*
FROM projection.keyword_segments s, LATERAL (
    WITH item AS (
        SELECT encode(substr(items, at, 16), 'hex')::uuid AS item_id,
               ('x' || encode(substr(items, at + 16, 8), 'hex'))::bit(64)::bigint AS microseconds,
               audiences[get_byte(items, at + 23) * 256 + get_byte(items, at + 24) + 1] AS audience,
               get_byte(items, at + 25) * 256 + get_byte(items, at + 26) AS passages,
               get_byte(items, at + 27) AS type, at
        FROM generate_series(1, length(items), 29) at
    ), passage AS MATERIALIZED (
        SELECT *, row_number() OVER (ORDER BY at, passage)::integer - 1 AS number
        FROM item, generate_series(0, passages - 1) passage
    ), entry AS MATERIALIZED (
        SELECT term, get_byte(list, at) * 256 + get_byte(list, at + 1) AS number,
               get_byte(list, at + 2) AS frequency
        FROM (SELECT s.postings UNION ALL
              SELECT postings FROM projection.keyword_blocks WHERE segment_id = s.id) block,
             jsonb_each_text(block.postings) AS t (term, encoded), decode(encoded, 'base64') list,
             generate_series(0, length(list) - 1, 3) at)
    SELECT term, item_id, passage, audience, type, frequency,
           get_byte(lengths, 2 * number) * 256 + get_byte(lengths, 2 * number + 1) AS length,
           timestamptz 'epoch' + microseconds * interval '1 microsecond' AS since
    FROM entry LEFT JOIN passage USING (number)) posting;

DO $$
DECLARE
    accounts uuid[];
    account uuid;
BEGIN
    RESET ROLE;
    SET LOCAL ROLE memhouse_crossing;
    accounts := ARRAY(SELECT admin.account_ids());
    RESET ROLE;
    SET LOCAL ROLE memhouse_owner;
    FOREACH account IN ARRAY accounts LOOP
        PERFORM set_config('memhouse.account', account::text, true);
        DELETE FROM projection.totals;
        DELETE FROM projection.versions WHERE index IN ('keywords', 'recall');
        DELETE FROM projection.cursors WHERE index = 'recall';
        WITH rewound AS (
            UPDATE projection.cursors SET seq = 0 WHERE index = 'keywords' RETURNING scope_id
        ), queued AS (
            INSERT INTO ledger.runs (id, kind, lane, priority, scope_id, plan)
            SELECT gen_random_uuid(), 'refresh', 'projection', 'live', scope_id, 'current-v1'
            FROM (SELECT DISTINCT scope_id FROM rewound) scope
            RETURNING *)
        INSERT INTO ledger.outbox (run_id, lane, priority, concurrency_key, due_at)
        SELECT id, lane, priority, 'refresh:' || scope_id, now() FROM queued;
    END LOOP;
    PERFORM set_config('memhouse.account', '', true);
END $$;
