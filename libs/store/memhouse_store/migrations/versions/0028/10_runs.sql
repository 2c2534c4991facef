-- No index of `ledger.runs` depends on `state` any more, so claiming and completing a run are
-- heap-only updates. The pages keep room for those. Pruning reads the Account's runs once an hour.
DROP INDEX ledger.runs_finished, ledger.runs_failed;
ALTER TABLE ledger.runs
    SET (fillfactor = 80),
    ADD given_up boolean NOT NULL GENERATED ALWAYS AS (state IN ('repairable', 'terminal')) STORED;
CREATE INDEX runs_failed ON ledger.runs (account_id, id) WHERE given_up;

-- The deployment's gauges follow that column, and now count failing and disabled webhooks too.
GRANT SELECT (given_up) ON ledger.runs TO memhouse_crossing;
GRANT SELECT (state, failing_since) ON admin.webhooks TO memhouse_crossing;
CREATE POLICY crossing ON admin.webhooks TO memhouse_crossing USING (true);

GRANT CREATE ON SCHEMA ledger TO memhouse_crossing;
RESET ROLE;
SET LOCAL ROLE memhouse_crossing;

CREATE OR REPLACE FUNCTION ledger.census() RETURNS TABLE (measure text, labels text[], value float)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    SELECT 'jobs', ARRAY[lane, CASE WHEN due_at <= now() THEN 'due'
                                    WHEN state = 'leased' THEN 'running' ELSE 'delayed' END], count(*)
    FROM ledger.outbox GROUP BY 2
    UNION ALL
    SELECT 'oldest', ARRAY[lane, priority], extract(epoch FROM now() - min(first_due_at))
    FROM ledger.outbox WHERE first_due_at <= now() GROUP BY 2
    UNION ALL
    SELECT 'failed', ARRAY[lane, state], count(*) FROM ledger.runs WHERE given_up GROUP BY 2
    UNION ALL
    -- One whose window ended long ago is of an endpoint that nothing calls any more.
    SELECT 'circuits', ARRAY[role], count(*) FROM ledger.circuits
    WHERE open_until > now() - interval '5 minutes' GROUP BY 2
    UNION ALL
    SELECT 'webhooks', ARRAY[CASE state WHEN 'active' THEN 'failing' ELSE state END], count(*)
    FROM admin.webhooks
    WHERE state = 'disabled' OR (state = 'active' AND failing_since IS NOT NULL) GROUP BY 2;
END;

RESET ROLE;
SET LOCAL ROLE memhouse_owner;
REVOKE CREATE ON SCHEMA ledger FROM memhouse_crossing;
