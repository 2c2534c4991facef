-- A routine is a function that is a whole transaction, so it takes one round trip.
--
-- A login has no rights until it assumes a service's role. So anybody may call a routine, and each
-- begins with `routines.enter`, which fails unless the login may assume that role. None is a
-- SECURITY DEFINER: a routine can do only what the same statements could do in a unit of work.
RESET ROLE;
CREATE SCHEMA routines AUTHORIZATION memhouse_owner;
SET LOCAL ROLE memhouse_owner;
GRANT USAGE ON SCHEMA routines TO PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA routines GRANT EXECUTE ON FUNCTIONS TO PUBLIC;

-- What `BEGIN` in database.py does for a unit of work.
CREATE FUNCTION routines.enter(service text, account uuid) RETURNS text LANGUAGE sql
RETURN set_config('role', 'memhouse_' || service, true)
    || set_config('memhouse.account', coalesce(account::text, ''), true)
    || set_config('memhouse.checks_schema', 'on', true) || set_config('jit', 'off', true);

CREATE FUNCTION routines.api_key(service text, hash bytea)
RETURNS TABLE (account_id uuid, id uuid, peer_key text, pinned boolean, grants jsonb)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    found_key record;
BEGIN
    PERFORM routines.enter(service, NULL);
    SELECT * INTO found_key FROM admin.find_key(hash);
    PERFORM routines.enter(service, found_key.account_id);
    RETURN QUERY SELECT found_key.account_id, c.id, c.peer_key, c.pinned, c.grants
        FROM admin.published_credentials c WHERE c.id = found_key.credential_id;
END $$;
