-- A note, a correction and a request to forget are stored as messages, so that provenance, the audit
-- chain, erasure and archives treat them like any other. They are never extracted. No read returns
-- one as a message: its statement has the same words, and decides who may see them.

ALTER TABLE ingest.messages
    ADD purpose text,  -- null for a turn of a conversation
    ADD CONSTRAINT messages_purpose_check
        CHECK (purpose IN ('note', 'correction', 'forgetting')) NOT VALID;

CREATE OR REPLACE VIEW ingest.published_messages AS
SELECT id, scope_id, session_id, speaker_id, role, content, occurred_at, utc_offset, created_at,
       extracted_at, gave_statements, shared, with_peer_id, tags, metadata, purpose
FROM ingest.messages;

CREATE OR REPLACE VIEW ingest.masked_messages AS
SELECT id, scope_id, session_id, speaker_id, role, occurred_at, utc_offset, gave_statements,
       CASE WHEN EXISTS (SELECT FROM governance.published_masks WHERE observation_id = id)
            THEN governance.masked(content, id, 0) ELSE content END AS content
FROM ingest.published_messages WHERE purpose IS NULL;

-- The user's turn that an assistant's or a tool's turn follows.
CREATE FUNCTION ingest.answered_turn(session uuid, said_at timestamptz, reply uuid)
RETURNS uuid LANGUAGE sql STABLE
RETURN (SELECT id FROM ingest.published_messages
        WHERE session_id = session AND role = 'user' AND (occurred_at, id) < (said_at, reply)
          AND purpose IS NULL
        ORDER BY occurred_at DESC, id DESC LIMIT 1);
GRANT EXECUTE ON FUNCTION ingest.answered_turn TO memhouse_governance;

-- Governance calls the rest, to store such a message in the same transaction as its statement.

-- Creates a person unless the key is taken, and fills in a missing name.
CREATE FUNCTION ingest.add_person(new_id uuid, peer_key text, peer_name text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    INSERT INTO ingest.peers AS p (id, key, name, kind)
    VALUES (new_id, peer_key, peer_name, 'person')
    ON CONFLICT (key, account_id) DO UPDATE SET name = coalesce(p.name, excluded.name);
END;

-- A Peer's own session with this key. It and its scope are created if they are missing.
CREATE FUNCTION ingest.own_session(
    new_id uuid, scope uuid, scope_path text, session_key text, peer uuid
) RETURNS uuid LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    peer_key text := (SELECT key FROM ingest.peers WHERE id = peer);
    session uuid;
BEGIN
    INSERT INTO ingest.scopes (id, path) VALUES (scope, scope_path) ON CONFLICT DO NOTHING;
    INSERT INTO ingest.sessions (id, scope_id, key, owner_key)
    VALUES (new_id, scope, session_key, peer_key) ON CONFLICT DO NOTHING;
    SELECT id INTO STRICT session FROM ingest.sessions
    WHERE key = session_key AND scope_id = scope AND owner_key = peer_key;
    INSERT INTO ingest.participants (session_id, peer_id, scope_id) VALUES (session, peer, scope)
    ON CONFLICT DO NOTHING;
    RETURN session;
END $$;

CREATE FUNCTION ingest.add_given_message(
    id uuid, purpose text, session_id uuid, speaker_id uuid, role text, content text, salt bytea,
    occurred_at timestamptz, utc_offset integer, shared boolean, tags jsonb, metadata jsonb,
    request_id text, request_hash bytea
) RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    INSERT INTO ingest.messages (
        id, purpose, scope_id, session_id, speaker_id, role, content, salt, occurred_at, utc_offset,
        shared, tags, metadata, request_id, request_hash, created_at, extracted_at, attempt_count,
        refused, gave_statements)
    VALUES (id, purpose, (SELECT s.scope_id FROM ingest.sessions s WHERE s.id = session_id),
            session_id, speaker_id, role, content, salt, occurred_at, utc_offset, shared, tags,
            metadata, request_id, request_hash, now(), now(), 0, '{}', true);
END;

-- The message that a request id stored. `request_hash` is null if it has been erased.
CREATE FUNCTION ingest.find_request(wanted text) RETURNS TABLE (id uuid, request_hash bytea)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    SELECT m.id, m.request_hash FROM ingest.messages m WHERE m.request_id = wanted
    UNION ALL
    SELECT observation_id, NULL FROM ingest.erased_among(NULL, ARRAY[wanted]);
END;

GRANT EXECUTE ON FUNCTION ingest.add_person, ingest.own_session, ingest.add_given_message,
                          ingest.find_request TO memhouse_governance;
