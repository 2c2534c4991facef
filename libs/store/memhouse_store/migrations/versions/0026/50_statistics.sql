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

-- Each ANALYZE writes a column's histogram again, which takes up to 2 kB at the default size. These
-- are looked up by equality, paged through or only shown, so ten buckets plan them as well.
ALTER TABLE ingest.messages ALTER id SET STATISTICS 10, ALTER created_at SET STATISTICS 10,
    ALTER extracted_at SET STATISTICS 10;
ALTER TABLE governance.knowledge ALTER id SET STATISTICS 10, ALTER identity SET STATISTICS 10,
    ALTER created_at SET STATISTICS 10;
ALTER TABLE governance.provenance ALTER knowledge_id SET STATISTICS 10,
    ALTER observation_id SET STATISTICS 10, ALTER created_at SET STATISTICS 10;
ALTER TABLE governance.decision_rows ALTER knowledge_id SET STATISTICS 10,
    ALTER id SET STATISTICS 10, ALTER event_id SET STATISTICS 10, ALTER actor SET STATISTICS 10,
    ALTER at SET STATISTICS 10;
ALTER TABLE governance.admissions ALTER knowledge_id SET STATISTICS 10, ALTER at SET STATISTICS 0,
    ALTER run_id SET STATISTICS 0, ALTER keep_id SET STATISTICS 0, ALTER place_id SET STATISTICS 0,
    ALTER keep_event_id SET STATISTICS 10, ALTER place_event_id SET STATISTICS 10;
ALTER TABLE ledger.audit_rows ALTER resource_id SET STATISTICS 10;
ALTER TABLE ledger.runs ALTER id SET STATISTICS 10;
ALTER TABLE ledger.outbox ALTER run_id SET STATISTICS 10;
ALTER TABLE projection.vectors ALTER item_id SET STATISTICS 10;
ALTER TABLE projection.recall_documents ALTER item_id SET STATISTICS 10,
    ALTER since SET STATISTICS 10;
ALTER TABLE projection.mentions ALTER item_id SET STATISTICS 10;
ALTER TABLE projection.card_entries ALTER item_id SET STATISTICS 10;

-- These grow with every message, and their values are spread alike from day to day. Each ANALYZE
-- also has every connection plan its queries again, so one is run only when a table has doubled.
DO $$
DECLARE
    tbl regclass;
BEGIN
    FOREACH tbl IN ARRAY '{
        ingest.messages, governance.knowledge, governance.provenance, governance.admissions,
        ledger.audit_rows, ledger.audit_batches, ledger.runs, projection.vectors,
        projection.recall_documents, projection.mentions, projection.card_entries}'::regclass[]
    LOOP
        EXECUTE format('ALTER TABLE %s SET (autovacuum_analyze_scale_factor = 1)', tbl);
    END LOOP;
END $$;
