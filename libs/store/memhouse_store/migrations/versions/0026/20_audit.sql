-- Most audit entries are only ever read in order, so they are now stored together and compressed.
-- An entry keeps a row of its own if an index must find it. No stored entry or hash changes.

ALTER TABLE ledger.audit_entries RENAME TO audit_rows;
ALTER INDEX ledger.audit_entries_pkey RENAME TO audit_rows_pkey;

-- Some of the 32 entries after the number `seq`, all from one call of `append_audit`.
CREATE TABLE ledger.audit_batches (
    account_id uuid,
    seq bigint,
    at timestamptz NOT NULL,
    offsets smallint[] STORAGE PLAIN NOT NULL,  -- of each entry's number from `seq`
    hashes bytea STORAGE PLAIN NOT NULL,
    -- Each is the hashed text from the actor on, and they are separated by ASCII's record separator.
    bodies text STORAGE MAIN NOT NULL,
    PRIMARY KEY (account_id, seq)
);
ALTER TABLE ledger.audit_batches ALTER offsets SET STATISTICS 0, ALTER hashes SET STATISTICS 0,
    ALTER bodies SET STATISTICS 0;
CALL ledger.protect('ledger.audit_batches', 'durable');

-- This parses nothing, so that `audit verify` can name an entry however it was damaged.
CREATE VIEW ledger.batched_audit_entries WITH (security_invoker) AS
SELECT account_id, seq AS batch_seq, seq + place AS seq, at, coalesce(body, '') AS body,
       substr(hashes, n::integer * 32 - 31, 32) AS hash
FROM ledger.audit_batches,
     unnest(offsets, string_to_array(rtrim(bodies, E'\x1e'), E'\x1e'))
         WITH ORDINALITY AS entry (place, body, n)
WHERE place BETWEEN 1 AND 32;

-- The whole chain.
CREATE VIEW ledger.audit_entries WITH (security_invoker) AS
SELECT account_id, seq, at, actor, action, resource_id, scope_id, detail, hash, feed
FROM ledger.audit_rows
UNION ALL
SELECT account_id, seq, at, split_part(body, E'\n', 1), split_part(body, E'\n', 2),
       split_part(body, E'\n', 3)::uuid, nullif(split_part(body, E'\n', 4), '')::uuid,
       split_part(body, E'\n', 5)::json, hash, NULL
FROM ledger.batched_audit_entries;
GRANT SELECT ON ledger.audit_batches, ledger.batched_audit_entries, ledger.audit_entries
    TO memhouse_admin, memhouse_portability;

DROP FUNCTION ledger.append_audit;

-- The only way to write the chain. The head stays locked until the commit, so an Account's
-- entries become visible in the order of their numbers. The feed is not hashed, and of the entries
-- that put one resource on one feed, only the first keeps it.
CREATE FUNCTION ledger.append_audit(
    actors text[], actions text[], resource_ids uuid[], scope_ids uuid[], details text[],
    feeds text[]
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    head ledger.audit_heads;
    moment timestamptz;
    microseconds bigint;
    texts text[];
    digests bytea[] := '{}';
BEGIN
    SELECT * INTO head FROM ledger.audit_heads FOR UPDATE;
    IF NOT FOUND THEN
        INSERT INTO ledger.audit_heads DEFAULT VALUES ON CONFLICT DO NOTHING;
        SELECT * INTO STRICT head FROM ledger.audit_heads FOR UPDATE;
    END IF;
    moment := clock_timestamp();
    microseconds := extract(epoch FROM moment) * 1000000;
    FOR n IN 1 .. coalesce(cardinality(actors), 0) LOOP
        texts[n] := actors[n] || E'\n' || actions[n] || E'\n' || resource_ids[n] || E'\n'
            || coalesce(scope_ids[n]::text, '') || E'\n' || details[n]::json;
        head.hash := sha256(head.hash || convert_to(concat_ws(
            E'\n', head.account_id, head.seq + n, microseconds, '') || texts[n], 'UTF8'));
        digests[n] := head.hash;
    END LOOP;
    WITH entry AS (
        -- A replica is compared with its primary by the latest row, so each call writes one.
        SELECT *, n = 1 OR feed IS NOT NULL OR action LIKE '%.accepted'
                  OR split_part(body, E'\n', 5) <> detail OR strpos(body, E'\x1e') > 0 AS has_row
        FROM (SELECT n, actor, action, resource_id, scope_id, detail, body, hash,
                     CASE row_number() OVER (PARTITION BY resource_id, scope_id, feed ORDER BY n)
                         WHEN 1 THEN feed END AS feed
              FROM unnest(actors, actions, resource_ids, scope_ids, details, feeds, texts, digests)
                  WITH ORDINALITY
                  AS e (actor, action, resource_id, scope_id, detail, feed, body, hash, n)) given
        ORDER BY n
    ), own_rows AS (
        INSERT INTO ledger.audit_rows
            (account_id, seq, at, actor, action, resource_id, scope_id, detail, feed, hash)
        SELECT head.account_id, head.seq + n, moment, actor, action, resource_id, scope_id,
               detail::json, feed, hash
        FROM entry WHERE has_row
    ), batches AS (
        -- PostgreSQL compresses only a row of over 2 kB, so a shorter text is padded.
        INSERT INTO ledger.audit_batches (account_id, seq, at, offsets, hashes, bodies)
        SELECT head.account_id, head.seq + start, moment, array_agg(n - start), string_agg(hash, ''),
               string_agg(body, E'\x1e')
                   || repeat(E'\x1e', 2048 - octet_length(string_agg(body, E'\x1e')))
        FROM entry, LATERAL (SELECT (n - 1) / 32 * 32 AS start) batch
        WHERE NOT has_row GROUP BY start)
    UPDATE ledger.audit_heads SET seq = head.seq + cardinality(digests), hash = head.hash;
END $$;
GRANT EXECUTE ON FUNCTION ledger.append_audit TO memhouse_service;

-- As in revision 0002, but it names the entries' feed.
CREATE OR REPLACE FUNCTION governance.unshare(ids uuid[], speaker uuid, actor text) RETURNS uuid[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    changed uuid[] := governance.unshare_statements(ids, speaker);
BEGIN
    FOR low IN 1 .. cardinality(changed) BY 5000 LOOP
        PERFORM ledger.append_audit(
            array_agg(actor), array_agg('knowledge.unshared'::text), array_agg(part.id),
            array_agg(part.scope), array_agg('{}'::text), array_agg('knowledge'::text))
        FROM unnest(changed[low:low + 4999]) AS page (id), LATERAL (
            SELECT id, scope FROM governance.knowledge,
                LATERAL (SELECT scope_id UNION SELECT shared_in) s (scope)
            WHERE id = page.id AND scope IS NOT NULL OFFSET 0) part;
    END LOOP;
    RETURN changed;
END $$;
