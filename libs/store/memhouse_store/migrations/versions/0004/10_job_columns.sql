-- Gives two columns of the job queue their usual names.

-- Failed attempts that count toward giving the run up.
ALTER TABLE ledger.runs RENAME strikes TO failures;
-- Jobs that share a key run one at a time, in the whole cluster.
ALTER TABLE ledger.outbox RENAME turnstile TO concurrency_key;
ALTER INDEX ledger.outbox_turnstile RENAME TO outbox_concurrency_key;

-- A PL/pgSQL body is stored as text, so it does not follow a rename.
GRANT CREATE ON SCHEMA ledger TO memhouse_crossing;
RESET ROLE;
SET LOCAL ROLE memhouse_crossing;

-- Marks due jobs as released, and returns them with the Accounts taking turns. An Account has at
-- most `share` unclaimed jobs in each lane and priority, so its backlog is never in another's way.
CREATE OR REPLACE FUNCTION ledger.release_jobs(share integer)
RETURNS TABLE (account_id uuid, run_id uuid, lane text, priority text, traceparent text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog SET enable_seqscan = off SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    -- Relays take turns, which keeps shares and concurrency keys exact.
    PERFORM pg_advisory_xact_lock(hashtext('memhouse.relay'));
    -- A release that a crash undoes is simply made again.
    SET LOCAL synchronous_commit = off;

    UPDATE ledger.outbox SET state = 'waiting'
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM ledger.outbox
                            WHERE state = 'leased' AND due_at <= now() FOR UPDATE SKIP LOCKED));

    RETURN QUERY
    -- One index probe for each queue, however long it is.
    WITH RECURSIVE queue AS (
        (SELECT lane, priority, account_id FROM ledger.outbox WHERE state = 'waiting'
         ORDER BY lane, priority, account_id LIMIT 1)
        UNION ALL
        SELECT following.* FROM queue q, LATERAL (
            SELECT lane, priority, account_id FROM ledger.outbox
            WHERE state = 'waiting'
              AND (lane, priority, account_id) > (q.lane, q.priority, q.account_id)
            ORDER BY lane, priority, account_id LIMIT 1) following
    ), in_flight AS MATERIALIZED (
        SELECT lane, priority, account_id, state, concurrency_key FROM ledger.outbox
        WHERE state <> 'waiting'
    ), unclaimed AS (
        SELECT lane, priority, account_id, count(*) AS jobs FROM in_flight
        WHERE state = 'released' GROUP BY 1, 2, 3
    ), due AS (
        SELECT DISTINCT ON (coalesce(job.concurrency_key, job.run_id::text)) job.ctid AS address
        FROM queue q LEFT JOIN unclaimed u USING (lane, priority, account_id), LATERAL (
            SELECT o.ctid, o.run_id, o.concurrency_key, o.due_at FROM ledger.outbox o
            WHERE o.state = 'waiting' AND o.due_at <= now()
              AND (o.lane, o.priority, o.account_id) = (q.lane, q.priority, q.account_id)
              AND NOT EXISTS (SELECT FROM ledger.pauses p WHERE p.until > now()
                              AND (p.account_id, p.lane) = (q.account_id, q.lane))
              AND (o.concurrency_key IS NULL OR o.concurrency_key NOT IN (
                  SELECT concurrency_key FROM in_flight WHERE concurrency_key IS NOT NULL))
            ORDER BY o.due_at, o.run_id LIMIT greatest(share - coalesce(u.jobs, 0), 0)
            FOR UPDATE SKIP LOCKED) job
        ORDER BY coalesce(job.concurrency_key, job.run_id::text), job.due_at
    ), released AS (
        UPDATE ledger.outbox SET state = 'released', released_at = now()
        WHERE ctid = ANY (ARRAY(SELECT address FROM due))
        RETURNING account_id, run_id, lane, priority, due_at, traceparent
    )
    SELECT account_id, run_id, lane, priority, traceparent FROM released
    ORDER BY row_number() OVER (PARTITION BY lane, priority, account_id ORDER BY due_at, run_id);
END $$;

RESET ROLE;
SET LOCAL ROLE memhouse_owner;
REVOKE CREATE ON SCHEMA ledger FROM memhouse_crossing;
