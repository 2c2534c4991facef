-- The only functions that see more than one Account. They return ids and counts, never content.

RESET ROLE;
SET LOCAL ROLE memhouse_crossing;

CREATE FUNCTION admin.find_key(hash bytea) RETURNS TABLE (account_id uuid, credential_id uuid)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    SELECT c.account_id, c.id FROM admin.credentials c
    WHERE c.secret_hash = hash AND c.revoked_at IS NULL;
END;
GRANT EXECUTE ON FUNCTION admin.find_key TO memhouse_service;

CREATE FUNCTION admin.find_account(wanted text) RETURNS uuid
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
RETURN (SELECT account_id FROM admin.accounts WHERE name = wanted);

CREATE FUNCTION admin.account_ids() RETURNS SETOF uuid
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    SELECT account_id FROM admin.accounts WHERE ready ORDER BY account_id;
END;
GRANT EXECUTE ON FUNCTION admin.find_account, admin.account_ids TO memhouse_admin;
GRANT EXECUTE ON FUNCTION admin.find_account TO memhouse_portability;

CREATE FUNCTION document.accounts_due() RETURNS SETOF uuid
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    SELECT DISTINCT account_id FROM document.connectors WHERE NOT paused AND due_at <= now();
END;
GRANT EXECUTE ON FUNCTION document.accounts_due TO memhouse_document;

-- Marks due jobs as released, and returns them with the Accounts taking turns. An Account has at
-- most `share` unclaimed jobs in each lane and priority, so its backlog is never in another's way.
CREATE FUNCTION ledger.release_jobs(share integer)
RETURNS TABLE (account_id uuid, run_id uuid, lane text, priority text, traceparent text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog SET enable_seqscan = off SET enable_bitmapscan = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    -- Relays take turns, which keeps shares and turnstiles exact.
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
        SELECT lane, priority, account_id, state, turnstile FROM ledger.outbox
        WHERE state <> 'waiting'
    ), unclaimed AS (
        SELECT lane, priority, account_id, count(*) AS jobs FROM in_flight
        WHERE state = 'released' GROUP BY 1, 2, 3
    ), due AS (
        SELECT DISTINCT ON (coalesce(job.turnstile, job.run_id::text)) job.ctid AS address
        FROM queue q LEFT JOIN unclaimed u USING (lane, priority, account_id), LATERAL (
            SELECT o.ctid, o.run_id, o.turnstile, o.due_at FROM ledger.outbox o
            WHERE o.state = 'waiting' AND o.due_at <= now()
              AND (o.lane, o.priority, o.account_id) = (q.lane, q.priority, q.account_id)
              AND NOT EXISTS (SELECT FROM ledger.pauses p WHERE p.until > now()
                              AND (p.account_id, p.lane) = (q.account_id, q.lane))
              AND (o.turnstile IS NULL OR o.turnstile NOT IN (
                  SELECT turnstile FROM in_flight WHERE turnstile IS NOT NULL))
            ORDER BY o.due_at, o.run_id LIMIT greatest(share - coalesce(u.jobs, 0), 0)
            FOR UPDATE SKIP LOCKED) job
        ORDER BY coalesce(job.turnstile, job.run_id::text), job.due_at
    ), released AS (
        UPDATE ledger.outbox SET state = 'released', released_at = now()
        WHERE ctid = ANY (ARRAY(SELECT address FROM due))
        RETURNING account_id, run_id, lane, priority, due_at, traceparent
    )
    SELECT account_id, run_id, lane, priority, traceparent FROM released
    ORDER BY row_number() OVER (PARTITION BY lane, priority, account_id ORDER BY due_at, run_id);
END $$;

-- Takes back jobs that were released a while ago and that their stream does not hold.
CREATE FUNCTION ledger.recall_lost_jobs(of_lane text, held uuid[], grace interval) RETURNS bigint
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    WITH lost AS (
        UPDATE ledger.outbox SET state = 'waiting'
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM ledger.outbox
            WHERE state = 'released' AND lane = of_lane AND released_at < now() - grace
              AND run_id <> ALL (held)
            FOR UPDATE SKIP LOCKED))
        RETURNING 1)
    SELECT count(*) FROM lost;
END;
GRANT EXECUTE ON FUNCTION ledger.release_jobs, ledger.recall_lost_jobs TO memhouse_ingest;

-- The work that a lane's workers have, or could take now. Paused jobs need no more workers, and
-- jobs that share a turnstile need one between them.
CREATE FUNCTION ledger.due_backlog(of_lane text) RETURNS bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
RETURN (
    SELECT count(*) FILTER (WHERE turnstile IS NULL) + count(DISTINCT turnstile)
    FROM ledger.outbox job
    WHERE lane = of_lane AND (state <> 'waiting' OR (due_at <= now() AND NOT EXISTS (
        SELECT FROM ledger.pauses p
        WHERE p.until > now() AND (p.account_id, p.lane) = (job.account_id, job.lane)))));
GRANT EXECUTE ON FUNCTION ledger.due_backlog TO memhouse_scaler;

CREATE FUNCTION ledger.census() RETURNS TABLE (measure text, labels text[], value float)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    SELECT 'jobs', ARRAY[lane, CASE WHEN due_at <= now() THEN 'due'
                                    WHEN state = 'leased' THEN 'running' ELSE 'delayed' END], count(*)
    FROM ledger.outbox GROUP BY 2
    UNION ALL
    SELECT 'oldest', ARRAY[lane, priority], extract(epoch FROM now() - min(first_due_at))
    FROM ledger.outbox WHERE first_due_at <= now() GROUP BY 2
    UNION ALL
    SELECT 'failed', ARRAY[lane, state], count(*) FROM ledger.runs
    WHERE state IN ('repairable', 'terminal') GROUP BY 2
    UNION ALL
    -- One whose window ended long ago is of an endpoint that nothing calls any more.
    SELECT 'circuits', ARRAY[role], count(*) FROM ledger.circuits
    WHERE open_until > now() - interval '5 minutes' GROUP BY 2;
END;
GRANT EXECUTE ON FUNCTION ledger.census TO memhouse_admin;

RESET ROLE;
REVOKE CREATE ON SCHEMA admin, document, ledger FROM memhouse_crossing;
