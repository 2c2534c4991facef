-- Makes what release 0.1.0 stored private. This runs for each Account here, and later for each
-- Account that is imported from one of that release's archives.

CREATE PROCEDURE governance.make_account_private(actor text)
LANGUAGE plpgsql SET search_path = pg_catalog AS $$
DECLARE
    session record;
BEGIN
    -- A session in which several people spoke is a group. With none, a user's turn that named
    -- nobody was its agent's own.
    FOR session IN
        SELECT s.id, coalesce(people, agents) AS keys FROM ingest.sessions s, LATERAL (
            SELECT array_agg(key) FILTER (WHERE kind = 'person') AS people,
                   array_agg(key) FILTER (WHERE kind = 'agent' AND (
                       SELECT true FROM ingest.messages
                       WHERE session_id = s.id AND speaker_id = peer_id AND role = 'user' LIMIT 1)
                   ) AS agents
            FROM ingest.participants, LATERAL (
                SELECT key, kind FROM ingest.peers WHERE id = peer_id LIMIT 1) peer
            WHERE session_id = s.id) speakers
    LOOP
        IF cardinality(session.keys) > 1 THEN
            UPDATE ingest.sessions SET is_group = true WHERE id = session.id;
            -- A read that names nobody is made as the relay's own Peer.
            DELETE FROM ingest.participants WHERE session_id = session.id
               AND (SELECT kind = 'agent' FROM ingest.peers WHERE id = peer_id)
               AND peer_id NOT IN (SELECT peer_id FROM admin.credentials WHERE pinned);
        ELSIF session.keys IS NOT NULL THEN
            UPDATE ingest.sessions SET owner_key = session.keys[1] WHERE id = session.id;
            DELETE FROM ingest.participants WHERE session_id = session.id
               AND peer_id <> (SELECT id FROM ingest.peers WHERE key = session.keys[1]);
        END IF;
    END LOOP;

    -- Search no longer keeps one total for all of a scope's readers.
    DELETE FROM projection.totals WHERE audience = 'ffffffff-ffff-ffff-ffff-ffffffffffff';

    PERFORM governance.unshare(
        ARRAY(SELECT id FROM governance.knowledge k WHERE NOT governance.is_promoted(k)),
        NULL, actor);

    -- The plainest masks hold from now. The follow-up adds the others, with echoes and headings.
    INSERT INTO governance.masks (observation_id, span_start, span_end, knowledge_id, reason)
    SELECT observation_id, span_start, span_end, id,
           CASE sensitivity WHEN 'restricted' THEN 'secret' ELSE 'disputed' END
    FROM governance.knowledge, LATERAL (
        SELECT * FROM governance.provenance WHERE knowledge_id = id AND span_start IS NOT NULL
           AND basis NOT IN ('confirmed', 'derived') OFFSET 0) p
    WHERE state IN ('contested', 'rejected')
       OR (state = 'held' AND sensitivity = 'restricted' AND owner_id IS NULL);
    UPDATE governance.knowledge SET follow_up = true
    WHERE state IN ('redacted', 'contested', 'rejected') OR sensitivity = 'restricted';
END $$;

CREATE FUNCTION governance.make_import_private(actor text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
BEGIN
    IF (SELECT NOT ready FROM admin.accounts) THEN
        CALL governance.make_account_private(actor);
    END IF;
END $$;
GRANT EXECUTE ON FUNCTION governance.make_import_private TO memhouse_portability;

DO $$
DECLARE
    accounts uuid[];
    account uuid;
BEGIN
    RESET ROLE;
    SET LOCAL ROLE memhouse_crossing;
    accounts := ARRAY(SELECT admin.account_ids());
    RESET ROLE;
    SET LOCAL ROLE memhouse_owner;
    FOREACH account IN ARRAY accounts LOOP
        PERFORM set_config('memhouse.account', account::text, true);
        CALL governance.make_account_private('upgrade');
        WITH queued AS (
            INSERT INTO ledger.runs (id, kind, lane, priority, scope_id, plan)
            SELECT gen_random_uuid(), 'refresh', 'projection', 'live', scope, 'current-v1'
            FROM (SELECT scope_id FROM governance.knowledge
                  UNION SELECT shared_in FROM governance.knowledge) s (scope)
            WHERE scope IS NOT NULL
            UNION ALL
            SELECT gen_random_uuid(), 'follow_up', 'governance', 'live', NULL, NULL
            RETURNING *)
        INSERT INTO ledger.outbox (run_id, lane, priority, turnstile, due_at)
        SELECT id, lane, priority, 'refresh:' || scope_id, now() FROM queued;
    END LOOP;
    PERFORM set_config('memhouse.account', '', true);
END $$;
