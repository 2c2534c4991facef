-- Ingest: whose each session and document is, and which scopes are shared.

-- A session is one Peer's, or a group's. One that is neither holds only turns that named nobody,
-- such as a system prompt, and goes to the first who speaks in it. The owner is kept by key, as an
-- assistant may greet somebody who is no Peer yet.
ALTER TABLE ingest.sessions
    ADD owner_key text NOT NULL DEFAULT '',
    ADD is_group boolean NOT NULL DEFAULT false,
    ADD CHECK (owner_key = '' OR NOT is_group),
    DROP CONSTRAINT sessions_key_scope_id_account_id_key,
    ADD UNIQUE (key, scope_id, owner_key, account_id);
GRANT UPDATE (owner_key, is_group) ON ingest.sessions TO memhouse_ingest;
GRANT DELETE ON ingest.participants TO memhouse_ingest;

ALTER TABLE ingest.messages
    ADD shared boolean NOT NULL DEFAULT false,  -- its scope was shared when it was said
    ADD with_peer_id uuid;  -- whom an assistant's turn in a group was for
-- Without a default, a replica of release 0.1.0 that still runs can add nobody to a session.
ALTER TABLE ingest.messages ALTER shared DROP DEFAULT;

ALTER TABLE ingest.scopes ADD shared boolean;  -- null: as the scope above it

ALTER TABLE ingest.documents
    ADD owner_id uuid,  -- the only person who may read it; null if every reader may
    DROP CONSTRAINT documents_key_scope_id_account_id_key,
    ADD UNIQUE NULLS NOT DISTINCT (key, scope_id, owner_id, account_id);

-- `owner_id` is whose the session's statements are: its Peer's, or for a group its own.
CREATE OR REPLACE VIEW ingest.published_sessions AS
SELECT id, scope_id, key, owner_key, is_group,
       CASE WHEN is_group THEN id
            ELSE (SELECT p.id FROM ingest.peers p WHERE p.key = owner_key) END AS owner_id
FROM ingest.sessions;
CREATE OR REPLACE VIEW ingest.published_messages AS
SELECT id, scope_id, session_id, speaker_id, role, content, occurred_at, utc_offset, created_at,
       extracted_at, gave_statements, shared, with_peer_id
FROM ingest.messages;
CREATE OR REPLACE VIEW ingest.published_documents AS
SELECT id, scope_id, key, (SELECT path FROM ingest.scopes s WHERE s.id = scope_id) AS scope_path,
       owner_id
FROM ingest.documents;

-- Of a person's own session and a group of the same name, the one in which they spoke last.
CREATE FUNCTION ingest.session_of(person uuid, scope uuid, session_key text) RETURNS uuid
LANGUAGE sql STABLE
RETURN (
    SELECT s.id FROM ingest.published_sessions s
    WHERE s.key = session_key AND s.scope_id = scope
      AND s.owner_key = ANY (ARRAY['', (SELECT key FROM ingest.published_peers WHERE id = person)])
      AND (SELECT true FROM ingest.published_participants
           WHERE session_id = s.id AND peer_id = person)
    ORDER BY (SELECT occurred_at FROM ingest.published_messages
              WHERE session_id = s.id AND speaker_id = person
              ORDER BY occurred_at DESC LIMIT 1) DESC NULLS LAST
    LIMIT 1);
GRANT EXECUTE ON FUNCTION ingest.session_of TO memhouse_governance, memhouse_projection;

-- The nearest declaration holds. With none, a scope is not shared.
CREATE FUNCTION ingest.is_shared(scope_path text) RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
RETURN coalesce((
    SELECT shared FROM ingest.scopes
    WHERE shared IS NOT NULL
      AND starts_with((SELECT ingest.fold_path(scope_path) || '/'), rtrim(folded_path, '/') || '/')
    ORDER BY length(folded_path) DESC, shared LIMIT 1), false);
CREATE INDEX scopes_with_sharing ON ingest.scopes (account_id) WHERE shared IS NOT NULL;
GRANT EXECUTE ON FUNCTION ingest.is_shared TO memhouse_governance, memhouse_ingest;

-- Returns the scopes that now follow the declaration. Sharing leaves out those that were unshared
-- by name below it. Unsharing leaves out none.
CREATE FUNCTION ingest.set_sharing(scope uuid, scope_path text, is_wanted boolean) RETURNS uuid[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    prefix text := rtrim(ingest.fold_path(scope_path), '/') || '/';
BEGIN
    INSERT INTO ingest.scopes (id, path) VALUES (scope, scope_path) ON CONFLICT DO NOTHING;
    UPDATE ingest.scopes SET shared = NULL
    WHERE shared IS NOT NULL AND (rtrim(folded_path, '/') || '/' = prefix
        OR (shared AND NOT is_wanted AND starts_with(folded_path, prefix)));
    UPDATE ingest.scopes SET shared = is_wanted WHERE id = scope;
    RETURN ARRAY(SELECT id FROM ingest.scopes
                 WHERE starts_with(folded_path || '/', prefix)
                   AND ingest.is_shared(path) = is_wanted);
END $$;
GRANT EXECUTE ON FUNCTION ingest.set_sharing TO memhouse_governance;

-- Governance calls this in its commit. It fails if the message is gone. Its new name keeps a
-- replica of release 0.1.0 from committing statements that have no owner.
DROP FUNCTION ingest.stamp;
CREATE FUNCTION ingest.stamp_message(
    message uuid, attempts integer, refusals jsonb, gave boolean,
    OUT accepted_at timestamptz, OUT is_users boolean
) LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
BEGIN
    UPDATE ingest.messages
    SET extracted_at = now(), attempt_count = attempts, refused = refusals, gave_statements = gave
    WHERE id = message
    RETURNING created_at, role = 'user' INTO STRICT accepted_at, is_users;
END $$;
GRANT EXECUTE ON FUNCTION ingest.stamp_message TO memhouse_governance;

-- What an erased document is remembered as. A person's own bars nobody else's of that name.
CREATE FUNCTION ingest.document_source(document_key text, owner uuid) RETURNS text
LANGUAGE sql STABLE
RETURN concat_ws(E'\n', (SELECT key FROM ingest.published_peers WHERE id = owner), document_key);
GRANT EXECUTE ON FUNCTION ingest.document_source TO memhouse_ingest;

-- Governance calls this as it accepts an erasure, holding the Account's erasure lock alone.
CREATE OR REPLACE FUNCTION ingest.erase(
    message_ids uuid[], session_ids uuid[], version_ids uuid[], document_ids uuid[], person uuid
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    secret bytea;
    touched uuid[];
    person_key text;
BEGIN
    INSERT INTO ingest.source_keys DEFAULT VALUES ON CONFLICT DO NOTHING;
    SELECT key INTO STRICT secret FROM ingest.source_keys;

    WITH gone AS (DELETE FROM ingest.messages WHERE id = ANY (message_ids) RETURNING id, request_id)
    INSERT INTO ingest.erased_sources (hash, observation_id)
    SELECT ingest.source_hash(secret, NULL, request_id), id FROM gone WHERE request_id IS NOT NULL;
    DELETE FROM ingest.participants WHERE session_id = ANY (session_ids);
    WITH gone AS (DELETE FROM ingest.sessions WHERE id = ANY (session_ids) RETURNING scope_id)
    SELECT array_agg(DISTINCT scope_id) INTO touched FROM gone;

    -- A document that loses only its newest versions is left as a deleted one.
    UPDATE ingest.versions SET state = 'deleted' WHERE state = 'superseded' AND id IN (
        SELECT DISTINCT ON (document_id) id FROM ingest.versions
        WHERE document_id IN (SELECT document_id FROM ingest.versions WHERE id = ANY (version_ids))
          AND id <> ALL (version_ids)
        ORDER BY document_id, number DESC);
    WITH gone AS (DELETE FROM ingest.versions WHERE id = ANY (version_ids) RETURNING *)
    INSERT INTO ingest.erased_sources (hash, observation_id)
    SELECT ingest.source_hash(secret, gone.document_id, encode(gone.hash, 'hex')), gone.id
    FROM gone WHERE document_id <> ALL (document_ids) ON CONFLICT DO NOTHING;
    WITH gone AS (
        DELETE FROM ingest.documents WHERE id = ANY (document_ids) RETURNING *
    ), remembered AS (
        INSERT INTO ingest.erased_sources (hash, observation_id)
        SELECT ingest.source_hash(secret, scope_id, ingest.document_source(key, owner_id)), id
        FROM gone ON CONFLICT DO NOTHING)
    SELECT touched || array_agg(DISTINCT scope_id) INTO touched FROM gone;

    IF person IS NOT NULL THEN
        DELETE FROM ingest.participants WHERE peer_id = person;
        DELETE FROM ingest.peers WHERE id = person RETURNING key INTO person_key;
        UPDATE ingest.scopes SET member_keys = array_remove(member_keys, person_key)
        WHERE person_key = ANY (member_keys);
    END IF;

    -- A path may be a name too. A scope that an admin has made private, shared or unshared stays.
    DELETE FROM ingest.scopes s WHERE id = ANY (touched) AND member_keys IS NULL AND shared IS NULL
       AND NOT EXISTS (SELECT FROM ingest.sessions WHERE scope_id = s.id)
       AND NOT EXISTS (SELECT FROM ingest.documents WHERE scope_id = s.id);
END $$;
