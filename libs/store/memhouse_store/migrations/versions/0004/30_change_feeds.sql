-- The writer of an audit entry names its change feed. Until now, the feed was computed from the
-- entry's action. Stored entries keep the feed that was computed for them, so the table is not
-- rewritten, and the index `audit_arrivals` and every cursor stay valid.
ALTER TABLE ledger.audit_entries ALTER COLUMN feed DROP EXPRESSION;
