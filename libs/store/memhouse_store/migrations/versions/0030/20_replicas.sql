-- Whether a replica has replayed all that the primary had committed when a read began.

CREATE TYPE routines.wal_position AS (
    system_id bigint, database_id bigint, timeline integer, lsn bigint,
    audit_seq bigint, audit_hash bytea);

-- Replicas are sent only flushed WAL, which holds every commit unless commits do not wait for it.
-- It returns NULL on a host that withholds the functions that report on WAL.
CREATE FUNCTION routines.primary_position(service text, account uuid) RETURNS routines.wal_position
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    PERFORM routines.enter(service, account);
    BEGIN
        RETURN (
            SELECT ROW((SELECT system_identifier FROM pg_control_system()),
                       (SELECT oid::bigint FROM pg_database WHERE datname = current_database()),
                       ('x' || left(pg_walfile_name(wal.lsn), 8))::bit(32)::int,
                       wal.lsn - '0/0', coalesce(seq, 0), coalesce(hash, ''))::routines.wal_position
            FROM (SELECT CASE current_setting('synchronous_commit') WHEN 'off'
                         THEN pg_current_wal_insert_lsn() ELSE pg_current_wal_flush_lsn() END AS lsn) wal
            LEFT JOIN (SELECT seq, hash FROM ledger.audit_hashes ORDER BY seq DESC LIMIT 1) head ON true);
    EXCEPTION WHEN syntax_error_or_access_rule_violation OR feature_not_supported
                   OR object_not_in_prerequisite_state THEN
        RETURN NULL;
    END;
END $$;

-- Only a snapshot that is taken after this returns is sure to be new enough. Under READ COMMITTED,
-- each later statement of a VOLATILE function has one.
-- The audit entry tells apart two copies of one cluster that both went on under the same timeline.
CREATE FUNCTION ledger.await_replay(p routines.wal_position) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_is_in_recovery() OR current_setting('transaction_isolation') <> 'read committed'
        OR p.system_id <> (SELECT system_identifier FROM pg_control_system())
        OR p.database_id <> (SELECT oid::bigint FROM pg_database WHERE datname = current_database())
        OR p.timeline <> greatest((pg_control_checkpoint()).timeline_id,
                                  (pg_control_recovery()).min_recovery_end_timeline) THEN
        RAISE 'not a replica of this primary' USING ERRCODE = 'MHR02';
    END IF;
    WHILE (pg_last_wal_replay_lsn() - '0/0' >= p.lsn) IS NOT TRUE LOOP
        IF clock_timestamp() > now() + interval '20 ms' THEN
            RAISE 'behind the primary' USING ERRCODE = 'MHR01';
        END IF;
        PERFORM pg_sleep(0.001);
    END LOOP;
    IF p.audit_seq > 0 AND NOT EXISTS (
        SELECT FROM ledger.audit_hashes WHERE seq = p.audit_seq AND hash = p.audit_hash) THEN
        RAISE 'not a replica of this primary' USING ERRCODE = 'MHR02';
    END IF;
END $$;
GRANT EXECUTE ON FUNCTION ledger.await_replay TO memhouse_projection;

CREATE FUNCTION routines.person(service text, account uuid, person_id uuid, series uuid)
RETURNS TABLE (account_id uuid, id uuid, peer_key text, pinned boolean, grants jsonb)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM routines.enter(service, account);
    RETURN QUERY SELECT account, p.id, p.peer_key, true, p.grants
        FROM admin.published_people p WHERE p.id = person_id AND p.token_series = series;
END $$;
