-- Webhooks and their deliveries. Both are local: an archive carries no endpoint to another
-- deployment.

CREATE TABLE admin.webhooks (
    account_id uuid REFERENCES admin.accounts,
    id uuid,  -- also that of the run which sends its deliveries
    url text NOT NULL,
    event_types text[] NOT NULL,
    state text NOT NULL DEFAULT 'active' CHECK (state IN ('active', 'paused', 'disabled')),
    -- The secret is not stored. It is derived from the seed and the deployment's signing key.
    secret_seed bytea NOT NULL,
    secret_hash bytea NOT NULL,  -- shows when the signing key has changed
    old_secret_seed bytea,
    old_secret_expires_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    last_delivered_at timestamptz,
    failing_since timestamptz,
    failed_batches integer NOT NULL DEFAULT 0,  -- in a row, without one success
    last_error_class text,
    last_status_code integer,
    backoff_until timestamptz,  -- the endpoint is down or overloaded, and is sent nothing until then
    PRIMARY KEY (account_id, id)
);
CALL ledger.protect('admin.webhooks', 'local');

-- It has no foreign key, so that deleting a webhook can neither block nor fail a commit that has
-- events. The webhook's run deletes its deliveries afterwards.
CREATE TABLE admin.webhook_deliveries (
    account_id uuid,
    id uuid,
    webhook_id uuid NOT NULL,
    event_type text NOT NULL,
    data jsonb NOT NULL,  -- ids, numbers and the product's own words
    status text NOT NULL DEFAULT 'pending'
        CHECK (status IN ('pending', 'retrying', 'delivered', 'failed')),
    attempt_count integer NOT NULL DEFAULT 0,
    failures integer NOT NULL DEFAULT 0,  -- its place in the retry schedule, which an admin can reset
    last_error_class text,
    last_status_code integer,
    created_at timestamptz NOT NULL,
    last_attempt_at timestamptz,
    next_attempt_at timestamptz,  -- null once it is delivered or failed
    PRIMARY KEY (account_id, id)
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX webhook_deliveries_due ON admin.webhook_deliveries (webhook_id, next_attempt_at, id)
    WHERE next_attempt_at IS NOT NULL;
CREATE INDEX webhook_deliveries_by_status ON admin.webhook_deliveries (webhook_id, status, id);
CREATE INDEX webhook_deliveries_by_age ON admin.webhook_deliveries (status, account_id, created_at);
CALL ledger.protect('admin.webhook_deliveries', 'local');

GRANT SELECT, INSERT, UPDATE, DELETE ON admin.webhooks TO memhouse_admin;
GRANT SELECT, UPDATE, DELETE ON admin.webhook_deliveries TO memhouse_admin;

-- Has each webhook's run start now, or when its backoff ends.
CREATE FUNCTION admin.wake_webhooks(ids uuid[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
BEGIN
    -- The conflict locks the run even when nothing changes. An attempt takes the same lock before
    -- it looks for its next delivery, so it either sees this transaction's or has ended already.
    WITH opened AS (
        INSERT INTO ledger.runs AS run (id, kind, lane, priority, arguments)
        SELECT id, 'webhook', 'webhook', 'live', '{}' FROM unnest(ids) id ORDER BY id
        ON CONFLICT (account_id, id) DO UPDATE
        SET state = 'pending', snoozes = run.attempt, failures = 0, finished_at = NULL
        WHERE run.state NOT IN ('pending', 'running')
        RETURNING id)
    INSERT INTO ledger.outbox (run_id, lane, priority, due_at)
    SELECT id, 'webhook', 'live', now() FROM opened;

    -- A job that is due is left unlocked. The relay skips locked jobs, so steady writes would
    -- otherwise keep it from ever being released.
    UPDATE ledger.outbox job SET due_at = wanted.due_at
    FROM (SELECT id, greatest(clock_timestamp(),
                              (SELECT backoff_until FROM admin.webhooks w WHERE w.id = woken.id))
          FROM unnest(ids) woken (id)) wanted (id, due_at)
    WHERE job.run_id = ANY (ids) AND job.run_id = wanted.id AND job.state = 'waiting'
      AND job.due_at > wanted.due_at;
END $$;
GRANT EXECUTE ON FUNCTION admin.wake_webhooks TO memhouse_admin;

-- What an event says of its message or document version. It is looked up here, so that an Account
-- without webhooks does not pay for it. Whose a reply is, is whom it was for.
CREATE FUNCTION ingest.event_source(data jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog AS $$
BEGIN
    IF data ? 'message_id' THEN
        RETURN (
            SELECT jsonb_build_object('scope_id', m.scope_id, 'role', m.role, 'peer_id', coalesce(
                (SELECT owner_id FROM ingest.published_sessions s
                 WHERE s.id = m.session_id AND NOT s.is_group), m.with_peer_id, m.speaker_id))
            FROM ingest.messages m WHERE m.id = (data ->> 'message_id')::uuid);
    ELSIF data ? 'version_id' THEN
        RETURN (
            SELECT jsonb_build_object('scope_id', v.scope_id, 'document_id', v.document_id,
                                      'peer_id', v.uploader_id)
            FROM ingest.versions v WHERE v.id = (data ->> 'version_id')::uuid);
    END IF;
    RETURN NULL;
END $$;

-- Adds a delivery of each event for each webhook that takes its type. `UnitOfWork.commit` calls it.
CREATE FUNCTION admin.queue_events(ids uuid[], types text[], details text[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    hook record;
    moment timestamptz := clock_timestamp();
    place integer := 0;
    active uuid[] := '{}';
BEGIN
    FOR hook IN SELECT id, event_types, state FROM admin.webhooks WHERE event_types && types LOOP
        -- A delivery's id is its event's, with another last byte for each webhook.
        INSERT INTO admin.webhook_deliveries
            (id, webhook_id, event_type, data, created_at, next_attempt_at)
        SELECT encode(set_byte(uuid_send(e.id), 15, place), 'hex')::uuid, hook.id, e.type,
               e.detail::jsonb || coalesce(ingest.event_source(e.detail::jsonb), '{}'),
               moment, moment
        FROM unnest(ids, types, details) AS e (id, type, detail)
        WHERE e.type = ANY (hook.event_types);
        place := place + 1;
        IF hook.state = 'active' THEN
            active := array_append(active, hook.id);
        END IF;
    END LOOP;
    IF active <> '{}' THEN
        PERFORM admin.wake_webhooks(active);
    END IF;
END $$;
GRANT EXECUTE ON FUNCTION admin.queue_events TO memhouse_service;
