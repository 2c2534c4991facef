-- Starts refreshes before they are due: because the process is idle, or along with another.

-- The Account's jobs that may start early, or are about to start. A refresh that waits after a
-- failure is left to wait. One that may fail every time runs alone, so that it fails no other.
-- Here and below, ORDER BY and IS TRUE steer a plan that was made on an empty table to its index.
CREATE VIEW ledger.startable_refreshes AS
SELECT job.run_id, job.priority, job.state, job.due_at, job.concurrency_key
FROM ledger.outbox job
WHERE job.lane = 'projection'
  AND (SELECT kind = 'refresh' AND failures = 0
              AND (last_error_class IS NULL OR job.due_at <= now())
       FROM ledger.runs WHERE id = job.run_id)
  AND (job.state = 'released' OR (job.concurrency_key = ANY (ARRAY(
      SELECT concurrency_key FROM ledger.outbox
      WHERE state IN ('released', 'leased') AND lane = 'projection' ORDER BY state))) IS NOT TRUE);
GRANT SELECT ON ledger.startable_refreshes TO memhouse_projection;

-- How long the Account's refreshes should still gather changes. Behind a `backlog` of live messages
-- it is null: they wait until they are due. Behind one of backfill, it is `backfill_delay`.
CREATE FUNCTION ledger.refresh_delay(backlog integer, backfill_delay interval) RETURNS interval
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT CASE WHEN bool_or(name = 'live') IS NOT TRUE THEN backfill_delay * count(*) END
        FROM unnest('{live,backfill}'::text[]) name, LATERAL (
            SELECT FROM ledger.outbox
            WHERE state = 'waiting' AND lane = 'ingest' AND priority = name AND due_at <= now()
            ORDER BY due_at OFFSET backlog LIMIT 1) job);
END $$;
GRANT EXECUTE ON FUNCTION ledger.refresh_delay TO memhouse_projection;

-- Claims one of the Account's refreshes, if it need not wait and no job is ahead of it. It does
-- not wait for an erasure, since its caller has other Accounts to start.
CREATE FUNCTION routines.claim_early_refresh(
    service text, account uuid, backlog integer, backfill_delay interval, duration interval
) RETURNS TABLE (
    traceparent text, id uuid, attempt integer, kind text, lane text, priority text, scope_id uuid,
    plan text, failures integer, attempt_count integer, waited float
) LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
    PERFORM routines.enter(service, account);
    IF ledger.refresh_delay(backlog, backfill_delay) = '0' AND ledger.is_next_in('projection')
       AND pg_try_advisory_xact_lock_shared(ledger.erasure_lock()) THEN
        RETURN QUERY
        SELECT (SELECT job.traceparent FROM ledger.outbox job WHERE job.run_id = run.id), run.*
        FROM routines.claim_more_refreshes(service, account, 'live', 1, duration) run;
    END IF;
END $$;

-- Makes one of the Account's refreshes due earlier, and returns whether it did.
CREATE FUNCTION routines.expedite_refresh(
    service text, account uuid, backlog integer, backfill_delay interval
) RETURNS boolean LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
    due timestamptz;
BEGIN
    PERFORM routines.enter(service, account);
    due := now() + ledger.refresh_delay(backlog, backfill_delay);
    IF due IS NULL THEN
        RETURN false;
    END IF;
    -- If a crash undoes this, the refresh starts when it was first due.
    SET LOCAL synchronous_commit = off;
    UPDATE ledger.outbox SET due_at = due, first_due_at = least(first_due_at, due)
    WHERE run_id = (
        SELECT run_id FROM ledger.outbox
        WHERE (state = 'waiting' AND due_at > due) IS TRUE AND run_id = (
            SELECT run_id FROM ledger.startable_refreshes
            WHERE state = 'waiting' AND priority = 'live' ORDER BY due_at LIMIT 1)
        FOR UPDATE SKIP LOCKED);
    RETURN FOUND;
END $$;

-- Claims up to `most` more refreshes, each of another scope, for a worker that holds one already.
-- A scope that is to be rebuilt is left to its own job, so that few lack their indexes at a time.
CREATE FUNCTION routines.claim_more_refreshes(
    service text, account uuid, of_priority text, most integer, duration interval
) RETURNS TABLE (
    id uuid, attempt integer, kind text, lane text, priority text, scope_id uuid, plan text,
    failures integer, attempt_count integer, waited float
) LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
#variable_conflict use_column
DECLARE
    ids uuid[];
BEGIN
    PERFORM routines.enter(service, account);
    ids := ARRAY(
        (SELECT run_id FROM ledger.startable_refreshes
         WHERE state = 'released' AND priority = of_priority)
        UNION ALL
        (SELECT run_id FROM ledger.startable_refreshes
         WHERE state = 'waiting' AND priority = of_priority ORDER BY due_at LIMIT most)
        LIMIT most);
    IF ids = '{}' THEN
        RETURN;
    END IF;
    PERFORM pg_advisory_xact_lock_shared(ledger.erasure_lock());
    ids := ARRAY(
        SELECT id FROM ledger.runs run
        WHERE id = ANY (ids) AND (
            SELECT false FROM projection.due_rebuilds r WHERE r.scope_id = run.scope_id) IS NULL
        FOR UPDATE SKIP LOCKED);
    IF ids = '{}' THEN
        RETURN;
    END IF;
    -- The relay's lock keeps it from releasing another job of the same scope meanwhile. Nothing
    -- below waits for a lock.
    PERFORM pg_advisory_xact_lock(hashtext('memhouse.relay'));
    ids := ARRAY(SELECT run_id FROM ledger.outbox WHERE run_id = ANY (ids) FOR UPDATE SKIP LOCKED);
    ids := ARRAY(
        SELECT DISTINCT ON (concurrency_key) run_id FROM unnest(ids) wanted, LATERAL (
            SELECT * FROM ledger.startable_refreshes WHERE run_id = wanted LIMIT 1) job
        WHERE state <> 'leased' ORDER BY concurrency_key, due_at);
    RETURN QUERY SELECT * FROM ledger.claim('projection', ids, duration, true);
END $$;
