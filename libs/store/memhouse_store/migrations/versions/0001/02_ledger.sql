-- The ledger: what every service appends to inside its own transaction.

CREATE TABLE ledger.runs (
    account_id uuid,
    id uuid,  -- the run's deterministic key
    kind text NOT NULL,
    lane text NOT NULL,
    priority text NOT NULL CHECK (priority IN ('live', 'backfill')),
    scope_id uuid,
    plan text,
    arguments jsonb,  -- ids, times and flags
    state text NOT NULL DEFAULT 'pending'
        CHECK (state IN ('pending', 'running', 'completed', 'repairable', 'terminal')),
    attempt integer NOT NULL DEFAULT 0,  -- the fence: every claim raises it
    snoozes integer NOT NULL DEFAULT 0,  -- claims that spent no attempt
    strikes integer NOT NULL DEFAULT 0,  -- failures that count toward giving up
    again boolean NOT NULL DEFAULT false,  -- work joined after this attempt began
    last_error_class text,
    outcome jsonb NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    PRIMARY KEY (account_id, id)
);
CREATE INDEX runs_finished ON ledger.runs (account_id, finished_at) WHERE state = 'completed';
CREATE INDEX runs_failed ON ledger.runs (account_id, id)
    WHERE state IN ('repairable', 'terminal');
CREATE INDEX runs_refreshes ON ledger.runs (scope_id, created_at) WHERE kind = 'refresh';
CREATE INDEX runs_dreams ON ledger.runs (account_id, id) WHERE kind = 'dream';
CALL ledger.protect('ledger.runs', 'local');

-- One job for each unfinished run. While it is leased, `due_at` is the end of the lease, so a
-- dead worker's job simply falls due again.
CREATE TABLE ledger.outbox (
    account_id uuid,
    run_id uuid,
    lane text NOT NULL,
    priority text NOT NULL,
    turnstile text,  -- jobs that share one are in flight one at a time, in the whole cluster
    state text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'released', 'leased')),
    due_at timestamptz NOT NULL,
    first_due_at timestamptz NOT NULL DEFAULT now(),  -- no retry moves it
    released_at timestamptz,
    traceparent text,  -- of the call or the attempt that queued it
    PRIMARY KEY (account_id, run_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
CREATE INDEX outbox_waiting ON ledger.outbox (lane, priority, account_id, due_at, run_id)
    WHERE state = 'waiting';
CREATE INDEX outbox_in_flight ON ledger.outbox (state, lane) WHERE state <> 'waiting';
CREATE UNIQUE INDEX outbox_turnstile ON ledger.outbox (turnstile)
    WHERE state <> 'waiting' AND turnstile IS NOT NULL;
CALL ledger.protect('ledger.outbox', 'local');

-- While a pause lasts, the relay releases none of the Account's jobs on that lane.
CREATE TABLE ledger.pauses (
    account_id uuid,
    lane text,
    until timestamptz NOT NULL,
    PRIMARY KEY (account_id, lane)
);
CALL ledger.protect('ledger.pauses', 'local');
GRANT SELECT, INSERT, UPDATE, DELETE ON ledger.pauses TO memhouse_service;
GRANT SELECT ON ledger.pauses TO memhouse_crossing;
CREATE POLICY crossing ON ledger.pauses TO memhouse_crossing USING (true);

GRANT SELECT, INSERT, UPDATE ON ledger.runs TO memhouse_service;
GRANT SELECT, INSERT, UPDATE, DELETE ON ledger.outbox TO memhouse_service;
GRANT DELETE ON ledger.runs TO memhouse_admin;
GRANT SELECT, UPDATE ON ledger.outbox TO memhouse_crossing;
CREATE POLICY crossing ON ledger.outbox TO memhouse_crossing USING (true);

CREATE TABLE ledger.audit_heads (
    account_id uuid PRIMARY KEY,
    seq bigint NOT NULL DEFAULT 0,
    hash bytea NOT NULL DEFAULT ''
);
CALL ledger.protect('ledger.audit_heads', 'durable');

CREATE TABLE ledger.audit_entries (
    account_id uuid,
    seq bigint,
    at timestamptz NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    resource_id uuid NOT NULL,
    scope_id uuid,
    detail json NOT NULL,  -- not jsonb: the hash covers its exact text
    hash bytea NOT NULL,
    feed text GENERATED ALWAYS AS (CASE
        WHEN action IN ('message.accepted', 'source.masked') THEN 'sources'
        WHEN action = 'version.settled' THEN 'versions'
        WHEN starts_with(action, 'knowledge.') THEN 'knowledge' END) STORED,
    -- A feed is read by this copy, or the planner may walk the whole chain for its order.
    arrival bigint GENERATED ALWAYS AS (seq) STORED,
    PRIMARY KEY (account_id, seq)
);
CALL ledger.protect('ledger.audit_entries', 'durable');
GRANT SELECT ON ledger.audit_heads, ledger.audit_entries TO memhouse_admin;

-- The only way to write the chain. The head stays locked until the commit, so an Account's
-- entries become visible in the order of their numbers.
CREATE FUNCTION ledger.append_audit(
    actors text[], actions text[], resource_ids uuid[], scope_ids uuid[], details text[]
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    head ledger.audit_heads;
    entry record;
    moment timestamptz;
    hashes bytea[] := '{}';
BEGIN
    SELECT * INTO head FROM ledger.audit_heads FOR UPDATE;
    IF NOT FOUND THEN
        INSERT INTO ledger.audit_heads DEFAULT VALUES ON CONFLICT DO NOTHING;
        SELECT * INTO STRICT head FROM ledger.audit_heads FOR UPDATE;
    END IF;
    moment := clock_timestamp();
    FOR entry IN
        SELECT concat_ws(E'\n', head.account_id, head.seq + n,
                         (extract(epoch FROM moment) * 1000000)::bigint,
                         actor, action, resource_id, coalesce(scope_id::text, ''), detail) AS body
        FROM unnest(actors, actions, resource_ids, scope_ids, details)
            WITH ORDINALITY AS e (actor, action, resource_id, scope_id, detail, n)
        ORDER BY n
    LOOP
        head.hash := sha256(head.hash || convert_to(entry.body, 'UTF8'));
        hashes := array_append(hashes, head.hash);
    END LOOP;
    INSERT INTO ledger.audit_entries (seq, at, actor, action, resource_id, scope_id, detail, hash)
    SELECT head.seq + n, moment, actor, action, resource_id, scope_id, detail::json, hash
    FROM unnest(actors, actions, resource_ids, scope_ids, details, hashes)
        WITH ORDINALITY AS e (actor, action, resource_id, scope_id, detail, hash, n);
    UPDATE ledger.audit_heads SET seq = head.seq + cardinality(hashes), hash = head.hash;
END $$;
GRANT EXECUTE ON FUNCTION ledger.append_audit TO memhouse_service;

-- What there is to index, in commit order. A cursor on `seq` cannot miss a late commit.
CREATE INDEX audit_arrivals ON ledger.audit_entries (scope_id, feed, arrival)
    WHERE feed IS NOT NULL;
CREATE VIEW ledger.arrivals AS
SELECT scope_id, feed, arrival AS seq, at, resource_id FROM ledger.audit_entries
WHERE feed IS NOT NULL;
GRANT SELECT ON ledger.arrivals TO memhouse_projection, memhouse_admin;

CREATE TABLE ledger.usage (
    account_id uuid,
    id uuid,
    at timestamptz NOT NULL DEFAULT now(),
    role text NOT NULL,
    provider text NOT NULL,
    model text NOT NULL,
    prompt_version text,
    run_id uuid,
    repair boolean NOT NULL,
    error_class text,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    duration_ms integer NOT NULL,
    PRIMARY KEY (account_id, id)
);
CREATE INDEX usage_by_time ON ledger.usage (account_id, at);
CALL ledger.protect('ledger.usage', 'local');

-- The day's sum, so that checking a budget does not read the day's calls.
CREATE TABLE ledger.daily_tokens (
    account_id uuid,
    day date,
    tokens bigint NOT NULL,
    PRIMARY KEY (account_id, day)
);
CALL ledger.protect('ledger.daily_tokens', 'local');

-- A row exists from a transient failure until the next answer.
CREATE TABLE ledger.circuits (
    account_id uuid,
    role text,
    endpoint text,  -- a hash of the provider, its URL and the model
    failures integer NOT NULL,
    open_until timestamptz,
    probe_id uuid,
    probe_until timestamptz,
    PRIMARY KEY (account_id, role, endpoint)
);
CALL ledger.protect('ledger.circuits', 'local');

GRANT SELECT, INSERT ON ledger.usage TO memhouse_service;
GRANT DELETE ON ledger.usage TO memhouse_admin;
GRANT SELECT, INSERT, UPDATE ON ledger.daily_tokens TO memhouse_service;
GRANT SELECT, INSERT, UPDATE, DELETE ON ledger.circuits TO memhouse_service;

GRANT SELECT (lane, state) ON ledger.runs TO memhouse_crossing;
GRANT SELECT (role, open_until) ON ledger.circuits TO memhouse_crossing;
CREATE POLICY crossing ON ledger.runs TO memhouse_crossing USING (true);
CREATE POLICY crossing ON ledger.circuits TO memhouse_crossing USING (true);
