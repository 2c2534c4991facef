-- No query filters on these columns, and each ANALYZE would write a hundred of their values again.
-- A salt must not be sampled anyway: the sample would outlast its erasure.
ALTER TABLE ingest.messages ALTER salt SET STATISTICS 0, ALTER request_hash SET STATISTICS 0;
ALTER TABLE ingest.versions ALTER salt SET STATISTICS 0;
ALTER TABLE ledger.audit_rows ALTER actor SET STATISTICS 0, ALTER hash SET STATISTICS 0;
