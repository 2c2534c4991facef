-- Claiming and completing runs as functions, so that routines can do it.
--
-- Every service may write these tables itself. The functions run as their owner only because a plan
-- under row-level security is made again whenever the role changes. `IS TRUE` hides a condition on
-- `state` from the planner, which could otherwise prefer the relay's indexes to the primary key.

-- The key of the Account's erasure lock. See jobs/erasure_lock.py.
CREATE FUNCTION ledger.erasure_lock() RETURNS bigint LANGUAGE sql STABLE
RETURN hashtextextended('erasure:' || current_setting('memhouse.account'), 0);

CREATE TYPE ledger.claimed_run AS (
    id uuid, attempt integer, kind text, lane text, priority text, scope_id uuid, plan text,
    failures integer, attempt_count integer,
    waited float  -- seconds since its job fell due
);

-- Leases the runs that the relay has released. With `unreleased`, also those still waiting. A run
-- that has moved to another lane is left alone. The caller holds the erasure lock, shared.
--
-- The commit must be durable. If a crash undid a claim whose worker lives on, the next claim would
-- give out the same attempt number, and the first worker's token would be valid again.
CREATE FUNCTION ledger.claim(of_lane text, ids uuid[], duration interval, unreleased boolean)
RETURNS SETOF ledger.claimed_run LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog SET enable_seqscan = off SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    WITH locked AS MATERIALIZED (
        SELECT id FROM ledger.runs WHERE id = ANY (ids)
        ORDER BY ledger.lock_rank(kind), id FOR UPDATE
    ), leased AS (
        UPDATE ledger.outbox SET state = 'leased', due_at = now() + duration
        WHERE run_id = ANY (ARRAY(TABLE locked))
          AND (lane = of_lane AND (state = 'released' OR (unreleased AND state = 'waiting'))) IS TRUE
        RETURNING run_id
    )
    UPDATE ledger.runs SET state = 'running', attempt = attempt + 1, again = false
    WHERE id = ANY (ARRAY(TABLE leased))
    -- The subquery still sees the job as it was before this statement.
    RETURNING id, attempt, kind, lane, priority, scope_id, plan, failures, attempt - snoozes,
        (SELECT extract(epoch FROM now() - due_at)::float FROM ledger.outbox WHERE run_id = id);
END $$;

-- Completes the runs whose leases are still held, and returns them. Their kinds must never rerun.
CREATE FUNCTION ledger.complete_runs(ids uuid[], attempts integer[])
RETURNS TABLE (
    id uuid, attempt integer, kind text, lane text, priority text, scope_id uuid, plan text,
    failures integer, attempt_count integer
) LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog SET enable_seqscan = off SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH locked AS MATERIALIZED (
        SELECT id, attempt FROM ledger.runs WHERE id = ANY (ids) AND state = 'running'
        ORDER BY ledger.lock_rank(kind), id FOR UPDATE
    ), finished AS (
        DELETE FROM ledger.outbox
        WHERE run_id = ANY (ARRAY(
                SELECT id FROM locked NATURAL JOIN unnest(ids, attempts) AS ours (id, attempt)))
          AND (state = 'leased' AND due_at > now()) IS TRUE
        RETURNING run_id
    )
    UPDATE ledger.runs
    SET state = 'completed', finished_at = now(), outcome = '{}', last_error_class = NULL
    WHERE id = ANY (ARRAY(TABLE finished))
    RETURNING id, attempt, kind, lane, priority, scope_id, plan, failures, attempt - snoozes;
END $$;

CREATE FUNCTION ledger.holds_lease(run uuid, its_attempt integer) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog SET enable_seqscan = off SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM ledger.outbox
        WHERE run_id = (SELECT id FROM ledger.runs
                        WHERE id = run AND attempt = its_attempt AND state = 'running')
          AND (state = 'leased' AND due_at > now()) IS TRUE);
END $$;

-- Whether the Account has due jobs that the relay has not released.
CREATE FUNCTION ledger.has_waiting_jobs(of_lane text, of_priority text) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog SET enable_seqscan = off SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    -- The order selects the relay's index, and not a walk through all of the Account's jobs.
    RETURN (SELECT true FROM ledger.outbox
            WHERE state = 'waiting' AND lane = of_lane AND priority = of_priority AND due_at <= now()
            ORDER BY due_at LIMIT 1) IS TRUE;
END $$;

GRANT EXECUTE ON FUNCTION ledger.erasure_lock, ledger.claim, ledger.complete_runs,
                          ledger.holds_lease, ledger.has_waiting_jobs TO memhouse_service;

CREATE FUNCTION routines.claim(
    service text, account uuid, of_lane text, ids uuid[], duration interval, unreleased boolean
) RETURNS TABLE (
    id uuid, attempt integer, kind text, lane text, priority text, scope_id uuid, plan text,
    failures integer, attempt_count integer, waited float, others_wait boolean
) LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM routines.enter(service, account);
    PERFORM pg_advisory_xact_lock_shared(ledger.erasure_lock());
    RETURN QUERY
    SELECT run.*, CASE WHEN cardinality(ids) > 1 THEN true
                       ELSE NOT unreleased AND ledger.has_waiting_jobs(of_lane, run.priority) END
    FROM ledger.claim(of_lane, ids, duration, unreleased) run;
END $$;

CREATE FUNCTION routines.holds_lease(service text, account uuid, run uuid, attempt integer)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM routines.enter(service, account);
    RETURN ledger.holds_lease(run, attempt);
END $$;
