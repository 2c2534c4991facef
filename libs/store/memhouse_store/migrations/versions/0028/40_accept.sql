-- Accepting messages in two round trips: one reads what the rules in the ingest service need, and
-- one writes what they have decided, provided that what was read still holds.

-- The scopes at or above a path, in any spelling. `folded_lineage` in rpc/scope_access.py builds the
-- arguments.
CREATE FUNCTION ingest.folded_lineage(access_ids uuid[], folded_paths text[])
RETURNS SETOF ingest.published_scope_access LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM ingest.published_scope_access WHERE id = ANY (access_ids)
    UNION ALL
    SELECT * FROM ingest.published_scope_access
    WHERE folded_path <> path AND folded_path = ANY (folded_paths);
END;

-- Whether one of those scopes is private to others.
CREATE FUNCTION ingest.is_closed_to(peer_key text, access_ids uuid[], folded_paths text[])
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM ingest.folded_lineage(access_ids, folded_paths)
                   WHERE peer_key <> ALL (member_keys));
END $$;
GRANT EXECUTE ON FUNCTION ingest.folded_lineage, ingest.is_closed_to TO memhouse_service;

-- ingest/turn_context.py builds the argument and reads the result, which is JSON in a fixed order.
CREATE FUNCTION ingest.turn_context(wanted jsonb) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    request_ids text[];
    requests json;
    closed json;
BEGIN
    IF wanted ? 'request_ids' THEN
        request_ids := ARRAY(SELECT jsonb_array_elements_text(wanted -> 'request_ids'));
        SELECT json_agg(json_build_array(
                            request_id, encode(request_hash, 'hex'), id, warning,
                            (SELECT owner_key FROM ingest.sessions s WHERE s.id = session_id))
                        ORDER BY request_id, request_hash)
        INTO requests
        FROM (SELECT request_id, request_hash, id, warning, session_id FROM ingest.messages
              WHERE request_id = ANY (request_ids)
              UNION ALL
              SELECT source, NULL, observation_id, 'erased', NULL
              FROM ingest.erased_among(NULL, request_ids)) used;
    END IF;
    IF wanted ? 'pinned' THEN
        SELECT json_agg(json_build_array(peer_key, path)) INTO closed
        FROM jsonb_to_recordset(wanted -> 'pinned')
            AS place (peer_key text, path text, access_ids uuid[], folded_paths text[])
        WHERE ingest.is_closed_to(peer_key, access_ids, folded_paths);
    END IF;
    RETURN json_build_array(
        (SELECT json_agg(json_build_array(id, key, name, kind) ORDER BY key)
         FROM jsonb_array_elements_text(wanted -> 'peer_keys') AS peer_key, LATERAL (
             SELECT id, key, name, kind FROM ingest.peers WHERE key = peer_key LIMIT 1) peer),
        (SELECT json_agg(json_build_array(
                    place, s.id, s.owner_key, s.is_group,
                    (SELECT true FROM ingest.participants WHERE session_id = s.id LIMIT 1) IS TRUE,
                    ARRAY(SELECT person
                          FROM unnest(CASE s.owner_key WHEN '' THEN people
                                      ELSE ARRAY[s.owner_key] END) person
                          WHERE (SELECT true FROM ingest.participants
                                 WHERE session_id = s.id AND peer_id = (
                                     SELECT id FROM ingest.peers WHERE key = person))))
                    ORDER BY place, s.owner_key)
         FROM jsonb_to_recordset(wanted -> 'sessions')
             AS w (place integer, scope_id uuid, key text, people text[]), LATERAL (
             -- Thousands of people may use one key. The first two sessions include the one without
             -- an owner, and show whether the key alone is ambiguous.
             (SELECT id, owner_key, is_group FROM ingest.sessions
              WHERE key = w.key AND scope_id = w.scope_id ORDER BY owner_key LIMIT 2)
             UNION
             SELECT own.* FROM unnest(people) person, LATERAL (
                 SELECT id, owner_key, is_group FROM ingest.sessions
                 WHERE key = w.key AND scope_id = w.scope_id AND owner_key = person LIMIT 1) own) s),
        requests, closed)::text;
END $$;

-- Adds the Peers, scopes, sessions and participants that ingest/accept_messages.py lists, each in
-- the order of its list. It raises `unique_violation` if another transaction was first.
CREATE FUNCTION ingest.add_directory_rows(added jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    saved integer;
BEGIN
    IF added ? 'peers' THEN
        INSERT INTO ingest.peers AS peer (id, key, name, kind)
        SELECT * FROM jsonb_to_recordset(added -> 'peers') AS p (id uuid, key text, name text, kind text)
        ON CONFLICT (key, account_id) DO UPDATE SET name = coalesce(peer.name, excluded.name)
        WHERE peer.id = excluded.id;
        GET DIAGNOSTICS saved = ROW_COUNT;
        IF saved < jsonb_array_length(added -> 'peers') THEN
            RAISE unique_violation USING MESSAGE = 'a Peer was created meanwhile';
        END IF;
    END IF;
    IF added ? 'claims' THEN
        -- The agents who have spoken in such a session must not read the conversation that follows.
        WITH claim AS (
            SELECT * FROM jsonb_to_recordset(added -> 'claims') AS c (id uuid, owner_key text)
        ), claimed AS (
            UPDATE ingest.sessions s SET (owner_key, is_group) = (
                SELECT owner_key, owner_key = '' FROM claim WHERE claim.id = s.id)
            WHERE id = ANY (ARRAY(SELECT id FROM claim)))
        DELETE FROM ingest.participants WHERE session_id = ANY (ARRAY(SELECT id FROM claim));
    END IF;
    IF added ? 'sessions' THEN
        INSERT INTO ingest.scopes (id, path)
        SELECT * FROM jsonb_to_recordset(added -> 'scopes') AS s (id uuid, path text)
        ON CONFLICT DO NOTHING;
        INSERT INTO ingest.sessions (id, scope_id, key, owner_key, is_group)
        SELECT * FROM jsonb_to_recordset(added -> 'sessions')
            AS s (id uuid, scope_id uuid, key text, owner_key text, is_group boolean);
    END IF;
    IF added ? 'participants' THEN
        INSERT INTO ingest.participants (session_id, peer_id, scope_id)
        SELECT * FROM jsonb_to_recordset(added -> 'participants')
            AS p (session_id uuid, peer_id uuid, scope_id uuid)
        ON CONFLICT DO NOTHING;
    END IF;
END $$;

-- Whether a new live job would be the Account's next in the lane, and could start now.
CREATE FUNCTION ledger.is_next_in(of_lane text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM ledger.pauses WHERE lane = of_lane AND until > now())
       AND (SELECT true FROM ledger.outbox WHERE state = 'released' AND lane = of_lane
            ORDER BY state LIMIT 1) IS NULL
       AND NOT ledger.has_waiting_jobs(of_lane, 'live');
END $$;
GRANT EXECUTE ON FUNCTION ingest.turn_context, ingest.add_directory_rows TO memhouse_ingest;
GRANT EXECUTE ON FUNCTION ledger.is_next_in TO memhouse_ingest, memhouse_projection;

CREATE FUNCTION routines.turn_context(service text, account uuid, wanted jsonb) RETURNS text
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
    PERFORM routines.enter(service, account);
    RETURN ingest.turn_context(wanted);
END $$;

-- Stores messages with their runs and audit entries. It raises `unique_violation` if the context is
-- no longer the `expected` one. With a `lease`, it claims their runs if nothing is ahead of them.
CREATE FUNCTION routines.accept_messages(
    service text, account uuid, wanted jsonb, expected text, directory jsonb, scopes jsonb,
    messages json, accepted_at timestamptz, runs jsonb, audit json, lease interval
) RETURNS SETOF ledger.claimed_run LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
    entries record;
    is_next boolean := false;
BEGIN
    PERFORM routines.enter(service, account);
    PERFORM pg_advisory_xact_lock_shared(ledger.erasure_lock());
    IF directory ? 'unclaimed' THEN  -- so that nobody else claims one meanwhile
        PERFORM FROM ingest.sessions
        WHERE id = ANY (ARRAY(SELECT jsonb_array_elements_text(directory -> 'unclaimed')::uuid))
        ORDER BY id FOR NO KEY UPDATE;
    END IF;
    IF directory ? 'entered' THEN  -- or two pinned callers could both be one's first participant
        PERFORM pg_advisory_xact_lock(hashtextextended(id, 0))
        FROM jsonb_array_elements_text(directory -> 'entered') id;
    END IF;
    IF ingest.turn_context(wanted) <> expected THEN
        RAISE unique_violation USING MESSAGE = 'the context of the messages has changed';
    END IF;
    PERFORM ingest.add_directory_rows(directory);

    INSERT INTO ingest.messages (
        id, scope_id, session_id, speaker_id, role, content, salt, occurred_at, utc_offset,
        request_id, request_hash, warning, with_peer_id, tags, metadata, created_at, shared)
    SELECT id, scope_id, session_id, speaker_id, role, content, decode(salt, 'hex'), occurred_at,
           utc_offset, request_id, decode(request_hash, 'hex'), warning, with_peer_id, tags::jsonb,
           metadata::jsonb, accepted_at,
           EXISTS (SELECT FROM ingest.scopes WHERE shared IS NOT NULL) AND scope_id IN (
               SELECT key::uuid FROM jsonb_each_text(scopes) WHERE ingest.is_shared(value))
    FROM json_to_recordset(messages) AS m (
        id uuid, scope_id uuid, session_id uuid, speaker_id uuid, role text, content text, salt text,
        occurred_at timestamptz, utc_offset integer, request_id text, request_hash text,
        warning text, with_peer_id uuid, tags text, metadata text);

    SELECT * INTO entries FROM json_to_record(audit) AS e (
        actors text[], actions text[], resource_ids uuid[], scope_ids uuid[], details text[],
        feeds text[]);
    IF lease IS NOT NULL THEN
        is_next := ledger.is_next_in('ingest');
    END IF;
    PERFORM ledger.enqueue(runs);
    IF is_next THEN
        RETURN QUERY SELECT * FROM ledger.claim('ingest', entries.resource_ids, lease, true);
    END IF;
    PERFORM ledger.append_audit(entries.actors, entries.actions, entries.resource_ids,
                                entries.scope_ids, entries.details, entries.feeds);
END $$;
