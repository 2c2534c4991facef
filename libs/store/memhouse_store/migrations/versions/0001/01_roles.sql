-- Roles belong to the cluster, so another database's migration may have made them already.
-- None can log in: a login is made a member of the service roles that it may assume.
--   memhouse_owner     owns every table and view, and is subject to row-level security itself.
--   memhouse_crossing  owns the few functions that see every Account. They return no content.
--   memhouse_service   holds what every service role shares.
--   memhouse_scaler    may count a lane's due jobs, and do nothing else.
DO $$
DECLARE
    name text;
    services text[] := ARRAY[
        'admin', 'document', 'extraction', 'governance', 'ingest', 'portability', 'projection'];
BEGIN
    FOREACH name IN ARRAY ARRAY['owner', 'crossing', 'service', 'scaler'] || services LOOP
        BEGIN
            EXECUTE format('CREATE ROLE %I NOLOGIN', 'memhouse_' || name);
            IF name = ANY (services) THEN
                EXECUTE format('GRANT memhouse_service TO %I', 'memhouse_' || name);
            END IF;
        EXCEPTION WHEN duplicate_object OR unique_violation THEN
            NULL;
        END;
        IF NOT pg_has_role('memhouse_' || name, 'SET') THEN
            EXECUTE format('GRANT %I TO CURRENT_USER', 'memhouse_' || name);
        END IF;
    END LOOP;
    FOREACH name IN ARRAY services || ARRAY['ledger'] LOOP
        EXECUTE format('CREATE SCHEMA %I AUTHORIZATION memhouse_owner', name);
        EXECUTE format('GRANT USAGE ON SCHEMA %I TO memhouse_service, memhouse_crossing', name);
    END LOOP;
END $$;

CREATE EXTENSION IF NOT EXISTS vector;

GRANT USAGE ON SCHEMA ledger TO memhouse_scaler;
GRANT SELECT ON alembic_version TO memhouse_service;
GRANT CREATE ON SCHEMA admin, document, ledger TO memhouse_crossing;
ALTER DEFAULT PRIVILEGES FOR ROLE memhouse_owner, memhouse_crossing
    REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;

SET LOCAL ROLE memhouse_owner;

-- The Account that this transaction declared. A local setting reads as '' after its transaction.
CREATE FUNCTION ledger.account() RETURNS uuid LANGUAGE sql STABLE
RETURN NULLIF(current_setting('memhouse.account', true), '')::uuid;
GRANT EXECUTE ON FUNCTION ledger.account TO PUBLIC;

-- Every table goes through this. `lifetime` is durable, rebuildable or local.
CREATE PROCEDURE ledger.protect(tbl regclass, lifetime text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, '
                   'ALTER account_id SET DEFAULT ledger.account()', tbl);
    EXECUTE format('CREATE POLICY own_account ON %s '
                   'USING (account_id = (SELECT ledger.account()))', tbl);
    EXECUTE format('COMMENT ON TABLE %s IS %L', tbl, lifetime);
END $$;
