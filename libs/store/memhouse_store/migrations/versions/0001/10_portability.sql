-- Portability reads every durable table. It adds rows only to an Account that is not yet ready, so
-- it can change none that is in use.

CREATE PROCEDURE ledger.let_import(tbl regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('GRANT INSERT ON %s TO memhouse_portability', tbl);
    EXECUTE format('CREATE POLICY importing ON %s AS RESTRICTIVE FOR INSERT TO memhouse_portability '
                   'WITH CHECK ((SELECT NOT ready FROM admin.accounts))', tbl);
END $$;

DO $$
DECLARE
    tbl regclass;
BEGIN
    FOR tbl IN SELECT oid FROM pg_class
               WHERE relowner = 'memhouse_owner'::regrole AND obj_description(oid) = 'durable' LOOP
        EXECUTE format('GRANT SELECT ON %s TO memhouse_portability', tbl);
        IF tbl NOT IN ('admin.accounts'::regclass, 'document.blobs'::regclass) THEN
            CALL ledger.let_import(tbl);
        END IF;
    END LOOP;
END $$;

-- Its first keys commit with it, so no Account is left without one.
CALL ledger.let_import('admin.credentials');

GRANT INSERT, UPDATE (ready) ON admin.accounts TO memhouse_portability;
CREATE POLICY importing ON admin.accounts AS RESTRICTIVE FOR UPDATE TO memhouse_portability
    USING (NOT ready) WITH CHECK (ready);
