-- No query filters on these columns, and each ANALYZE would write a hundred of their values again.
ALTER TABLE ledger.audit_rows ALTER actor SET STATISTICS 0, ALTER hash SET STATISTICS 0;

-- A sampled salt or hash would also outlast its erasure. Before version 18 only a superuser can
-- delete the samples that a column has, so there ANALYZE goes on replacing them, with very few.
DO $$
DECLARE
    target record;
    can_clear boolean := current_setting('server_version_num')::integer >= 180000;
BEGIN
    FOR target IN
        SELECT tbl, col, can_clear OR reltuples < 0 AS is_unsampled
        FROM (VALUES ('messages', 'salt'), ('messages', 'request_hash'), ('versions', 'salt'))
            AS secret (tbl, col), pg_class
        WHERE oid = ('ingest.' || tbl)::regclass
    LOOP
        EXECUTE format('ALTER TABLE ingest.%I ALTER %I SET STATISTICS %s',
                       target.tbl, target.col, CASE WHEN target.is_unsampled THEN 0 ELSE 1 END);
        IF can_clear THEN
            PERFORM pg_clear_attribute_stats('ingest', target.tbl, target.col, false);
        END IF;
    END LOOP;
END $$;
