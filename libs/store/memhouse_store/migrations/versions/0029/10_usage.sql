-- Usage is reported by the day, so model calls are now added up as they are recorded.

CREATE TABLE ledger.daily_usage (
    account_id uuid NOT NULL,
    day date NOT NULL,  -- in UTC
    role text NOT NULL,
    provider text NOT NULL,
    model text NOT NULL,
    prompt_version text,
    repair boolean NOT NULL,
    error_class text,
    calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    last_at timestamptz NOT NULL,
    CONSTRAINT daily_usage_key UNIQUE NULLS NOT DISTINCT (
        account_id, day, role, provider, model, prompt_version, repair, error_class)
);
CALL ledger.protect('ledger.daily_usage', 'local');

-- A run's failed call is also listed here.
CREATE TABLE ledger.failed_calls (
    account_id uuid NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    run_id uuid NOT NULL,
    role text NOT NULL,
    error_class text NOT NULL
);
CREATE INDEX failed_calls_by_time ON ledger.failed_calls (account_id, at);
CALL ledger.protect('ledger.failed_calls', 'local');

-- With no primary key, a publication would forbid updates and pruning.
ALTER TABLE ledger.daily_usage REPLICA IDENTITY FULL;
ALTER TABLE ledger.failed_calls REPLICA IDENTITY FULL;
GRANT SELECT ON ledger.daily_usage, ledger.failed_calls TO memhouse_service;
GRANT DELETE ON ledger.daily_usage, ledger.failed_calls TO memhouse_admin;

DO $$
DECLARE
    accounts uuid[];
    account uuid;
BEGIN
    RESET ROLE;
    SET LOCAL ROLE memhouse_crossing;
    accounts := ARRAY(SELECT account_id FROM admin.accounts);
    RESET ROLE;
    SET LOCAL ROLE memhouse_owner;
    FOREACH account IN ARRAY accounts LOOP
        PERFORM set_config('memhouse.account', account::text, true);
        INSERT INTO ledger.daily_usage
        SELECT account_id, (at AT TIME ZONE 'UTC')::date, role, provider, model, prompt_version,
               repair, error_class, count(*), sum(input_tokens), sum(output_tokens), max(at)
        FROM ledger.usage GROUP BY 1, 2, 3, 4, 5, 6, 7, 8;
        INSERT INTO ledger.failed_calls
        SELECT account_id, at, run_id, role, error_class FROM ledger.usage
        WHERE error_class IS NOT NULL AND run_id IS NOT NULL;
    END LOOP;
    PERFORM set_config('memhouse.account', '', true);
END $$;

CREATE OR REPLACE VIEW admin.published_budget AS
SELECT a.daily_tokens,
       (SELECT coalesce(sum(input_tokens + output_tokens), 0)::bigint FROM ledger.daily_usage
        WHERE day = (now() AT TIME ZONE 'UTC')::date) AS tokens_today
FROM admin.accounts a;
DROP TABLE ledger.usage, ledger.daily_tokens;

-- All that decides whether, and where, the Account's models may be called. `ModelAvailability`
-- parses it. This and the next are SECURITY DEFINER so that all services share their cached plans.
CREATE FUNCTION ledger.model_availability() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog AS $$
BEGIN
    RETURN jsonb_build_object(
        'tokens_left', (SELECT daily_tokens - tokens_today FROM admin.published_budget),
        'open_roles', ARRAY(SELECT role FROM ledger.circuits WHERE open_until IS NOT NULL),
        'choices', ARRAY(SELECT to_jsonb(choice) FROM admin.published_model_roles choice));
END $$;
GRANT EXECUTE ON FUNCTION ledger.model_availability TO memhouse_service;

-- Each array has an element for each call. A call that the provider answered names its endpoint,
-- and resets that circuit. Only its probe closes an open one.
CREATE FUNCTION ledger.record_calls(
    roles text[], providers text[], models text[], prompt_versions text[], repairs boolean[],
    error_classes text[], run_ids uuid[], inputs integer[], outputs integer[],
    answered_by text[], probe_ids uuid[]
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    DELETE FROM ledger.circuits
    WHERE (role, endpoint) IN (SELECT unnest(roles), unnest(answered_by))
      AND (open_until IS NULL OR probe_id = ANY (probe_ids));
    WITH made AS MATERIALIZED (
        SELECT unnest(roles) AS role, unnest(providers) AS provider, unnest(models) AS model,
               unnest(prompt_versions) AS version, unnest(repairs) AS repair,
               unnest(error_classes) AS error_class, unnest(run_ids) AS run_id,
               unnest(inputs) AS input_tokens, unnest(outputs) AS output_tokens
    ), failed AS (
        INSERT INTO ledger.failed_calls (run_id, role, error_class)
        SELECT run_id, role, error_class FROM made
        WHERE error_class IS NOT NULL AND run_id IS NOT NULL)
    INSERT INTO ledger.daily_usage AS d (
        role, provider, model, prompt_version, repair, error_class,
        day, calls, input_tokens, output_tokens, last_at)
    SELECT role, provider, model, version, repair, error_class,
           (now() AT TIME ZONE 'UTC')::date, count(*), sum(input_tokens), sum(output_tokens), now()
    FROM made GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2, 3, 4, 5, 6  -- the rows' lock order
    ON CONFLICT ON CONSTRAINT daily_usage_key DO UPDATE
    SET calls = d.calls + excluded.calls, input_tokens = d.input_tokens + excluded.input_tokens,
        output_tokens = d.output_tokens + excluded.output_tokens,
        last_at = greatest(d.last_at, excluded.last_at);
END $$;
GRANT EXECUTE ON FUNCTION ledger.record_calls TO memhouse_service;

CREATE FUNCTION routines.model_availability(service text, account uuid) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM routines.enter(service, account);
    RETURN ledger.model_availability();
END $$;

-- Returns the availability that is left. The commit is seen at once, and does not wait for the disk:
-- it gets there within a second.
CREATE FUNCTION routines.record_calls(
    service text, account uuid,
    roles text[], providers text[], models text[], prompt_versions text[], repairs boolean[],
    error_classes text[], run_ids uuid[], inputs integer[], outputs integer[],
    answered_by text[], probe_ids uuid[]
) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, account), set_config('synchronous_commit', 'off', true);
    PERFORM ledger.record_calls(roles, providers, models, prompt_versions, repairs, error_classes,
                                run_ids, inputs, outputs, answered_by, probe_ids);
    RETURN ledger.model_availability();
END $$;
