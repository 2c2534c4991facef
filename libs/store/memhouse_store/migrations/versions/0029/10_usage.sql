-- Model calls are recorded in narrow rows. What many calls have in common is stored once.

CREATE TABLE ledger.call_kinds (
    account_id uuid,
    id bigint,  -- a hash of the other columns, so that recording a call needs no lookup
    role text NOT NULL,
    provider text NOT NULL,
    model text NOT NULL,
    prompt_version text,
    repair boolean NOT NULL,
    error_class text,
    PRIMARY KEY (account_id, id)
);
CALL ledger.protect('ledger.call_kinds', 'local');

CREATE TABLE ledger.calls (
    account_id uuid NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    kind_id bigint NOT NULL,
    run_id uuid,
    input_tokens integer NOT NULL,
    output_tokens integer NOT NULL,
    duration_ms integer NOT NULL
);
ALTER TABLE ledger.calls REPLICA IDENTITY FULL;  -- with no key, a publication would forbid pruning
CREATE INDEX calls_by_time ON ledger.calls (account_id, at);
CALL ledger.protect('ledger.calls', 'local');
GRANT DELETE ON ledger.calls TO memhouse_admin;

CREATE FUNCTION ledger.call_kind_id(
    role text, provider text, model text, prompt_version text, repair boolean, error_class text
) RETURNS bigint LANGUAGE sql STABLE
RETURN hashtextextended(ROW(role, provider, model, prompt_version, repair, error_class)::text, 0);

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
        INSERT INTO ledger.call_kinds (
            id, role, provider, model, prompt_version, repair, error_class)
        SELECT DISTINCT
               ledger.call_kind_id(role, provider, model, prompt_version, repair, error_class),
               role, provider, model, prompt_version, repair, error_class
        FROM ledger.usage;
        INSERT INTO ledger.calls (at, kind_id, run_id, input_tokens, output_tokens, duration_ms)
        SELECT at, ledger.call_kind_id(role, provider, model, prompt_version, repair, error_class),
               run_id, least(input_tokens, 1e9), least(output_tokens, 1e9), duration_ms
        FROM ledger.usage ORDER BY at;
    END LOOP;
    PERFORM set_config('memhouse.account', '', true);
END $$;
DROP TABLE ledger.usage;

CREATE VIEW ledger.usage WITH (security_invoker) AS
SELECT account_id, at, role, provider, model, prompt_version, run_id, repair, error_class,
       input_tokens, output_tokens, duration_ms
FROM ledger.calls JOIN ledger.call_kinds kind USING (account_id) WHERE kind.id = kind_id;
GRANT SELECT ON ledger.usage, ledger.calls, ledger.call_kinds TO memhouse_service;
REVOKE INSERT, UPDATE ON ledger.daily_tokens FROM memhouse_service;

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
    error_classes text[], run_ids uuid[], inputs integer[], outputs integer[], durations integer[],
    answered_by text[], probe_ids uuid[]
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    DELETE FROM ledger.circuits
    WHERE (role, endpoint) IN (SELECT unnest(roles), unnest(answered_by))
      AND (open_until IS NULL OR probe_id = ANY (probe_ids));
    WITH made AS MATERIALIZED (
        SELECT *, ledger.call_kind_id(role, provider, model, version, repair, error_class) AS kind_id
        FROM (SELECT unnest(roles) AS role, unnest(providers) AS provider, unnest(models) AS model,
                     unnest(prompt_versions) AS version, unnest(repairs) AS repair,
                     unnest(error_classes) AS error_class, unnest(run_ids) AS run_id,
                     unnest(inputs) AS input_tokens, unnest(outputs) AS output_tokens,
                     unnest(durations) AS duration_ms) given
    ), kinds AS (
        INSERT INTO ledger.call_kinds (
            id, role, provider, model, prompt_version, repair, error_class)
        SELECT DISTINCT ON (kind_id) kind_id, role, provider, model, version, repair, error_class
        FROM made ORDER BY kind_id ON CONFLICT DO NOTHING
    ), calls AS (
        INSERT INTO ledger.calls (kind_id, run_id, input_tokens, output_tokens, duration_ms)
        SELECT kind_id, run_id, input_tokens, output_tokens, duration_ms FROM made
    )
    INSERT INTO ledger.daily_tokens AS d (day, tokens)
    SELECT (now() AT TIME ZONE 'UTC')::date, sum(input_tokens + output_tokens) FROM made
    HAVING sum(input_tokens + output_tokens) > 0
    ON CONFLICT (account_id, day) DO UPDATE SET tokens = d.tokens + excluded.tokens;
END $$;
GRANT EXECUTE ON FUNCTION ledger.record_calls TO memhouse_service;

CREATE FUNCTION routines.model_availability(service text, account uuid) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM routines.enter(service, account);
    RETURN ledger.model_availability();
END $$;

-- Returns the availability that is left. The commit is seen at once, and does not wait for the disk:
-- it gets there within a second, and at the latest with the commit of what the calls were for.
CREATE FUNCTION routines.record_calls(
    service text, account uuid,
    roles text[], providers text[], models text[], prompt_versions text[], repairs boolean[],
    error_classes text[], run_ids uuid[], inputs integer[], outputs integer[], durations integer[],
    answered_by text[], probe_ids uuid[]
) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    PERFORM routines.enter(service, account), set_config('synchronous_commit', 'off', true);
    PERFORM ledger.record_calls(roles, providers, models, prompt_versions, repairs, error_classes,
                                run_ids, inputs, outputs, durations, answered_by, probe_ids);
    RETURN ledger.model_availability();
END $$;
