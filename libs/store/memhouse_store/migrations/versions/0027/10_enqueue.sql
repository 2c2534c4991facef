-- Queueing runs as a function, so that a routine can do it.

-- Several runs are locked in the order of this, and then of their ids. A job holds its own run while
-- it queues others: a commit queues the follow-up and refreshes, and the follow-up queues refreshes.
-- So those two come late, and webhooks' runs, which a commit wakes at its very end, come last.
CREATE FUNCTION ledger.lock_rank(kind text) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN CASE kind WHEN 'follow_up' THEN 1 WHEN 'refresh' THEN 2 WHEN 'webhook' THEN 3 ELSE 0 END;
GRANT EXECUTE ON FUNCTION ledger.lock_rank TO PUBLIC;

-- `prepare` in jobs/queue.py builds the argument. Queueing a run again does nothing, unless its kind
-- reruns. The conflict locks the run even when nothing changes, so no claim comes before the commit.
--
-- Every service may write these tables itself. This runs as their owner only because a plan under
-- row-level security is made again whenever the role changes.
CREATE FUNCTION ledger.enqueue(runs jsonb) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    rerun_kinds jsonb := runs -> 'rerun_kinds';
BEGIN
    WITH wanted AS (
        SELECT unnest(ids) AS id, kind, lane, priority, scope_id, plan, arguments, concurrency_key,
               now() + make_interval(secs => delay) AS due_at, traceparent
        FROM jsonb_to_recordset(runs -> 'templates') AS template (
            ids uuid[], kind text, lane text, priority text, scope_id uuid, plan text,
            arguments jsonb, concurrency_key text, delay float, traceparent text)
    ), opened AS (
        INSERT INTO ledger.runs AS run (id, kind, lane, priority, scope_id, plan, arguments)
        SELECT id, kind, lane, priority, scope_id, plan, arguments FROM wanted
        ORDER BY ledger.lock_rank(kind), id
        ON CONFLICT (account_id, id) DO UPDATE
        SET again = run.state = 'running', finished_at = NULL,
            -- New work inherits neither the backoff nor the failures of what was completed.
            snoozes = CASE run.state WHEN 'running' THEN run.snoozes ELSE run.attempt END,
            failures = CASE run.state WHEN 'running' THEN run.failures ELSE 0 END,
            outcome = CASE run.state WHEN 'running' THEN run.outcome ELSE '{}' END,
            state = CASE run.state WHEN 'running' THEN 'running' ELSE 'pending' END
        WHERE rerun_kinds ? run.kind AND run.state IN ('running', 'completed') AND NOT run.again
        RETURNING id, state
    )
    INSERT INTO ledger.outbox
        (run_id, lane, priority, concurrency_key, due_at, first_due_at, traceparent)
    SELECT id, lane, priority, concurrency_key, due_at, due_at, traceparent FROM wanted
    -- IS TRUE makes it a hash lookup. A join could be planned as a loop over both.
    WHERE (id IN (SELECT id FROM opened WHERE state = 'pending')) IS TRUE;
END $$;
GRANT EXECUTE ON FUNCTION ledger.enqueue TO memhouse_service;
