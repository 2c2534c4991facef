-- Ingest: who said what, and where.

CREATE TABLE ingest.scopes (
    account_id uuid,
    id uuid,  -- derived from the Account and the path, which can be too long for an index
    path text NOT NULL,
    member_keys text[],  -- null unless the scope is private
    PRIMARY KEY (account_id, id)
);
CALL ledger.protect('ingest.scopes', 'durable');

-- A word of a name, without case or accents.
CREATE FUNCTION ingest.name_part(name text, place integer) RETURNS text LANGUAGE sql IMMUTABLE
RETURN lower(normalize(
    regexp_replace(normalize(split_part(name, ' ', place), NFKD), '[\u0300-\u036f]', '', 'g'),
    NFC) COLLATE pg_c_utf8);
GRANT EXECUTE ON FUNCTION ingest.name_part TO memhouse_service;

CREATE TABLE ingest.peers (
    account_id uuid,
    id uuid,
    key text NOT NULL,
    name text,
    kind text NOT NULL CHECK (kind IN ('person', 'agent')),
    -- Columns, since row-level security keeps an index on an expression from being used.
    first_name text GENERATED ALWAYS AS (ingest.name_part(coalesce(name, key), 1)) STORED,
    last_name text GENERATED ALWAYS AS (ingest.name_part(coalesce(name, key), -1)) STORED,
    PRIMARY KEY (account_id, id),
    UNIQUE (key, account_id)
);
CREATE INDEX peers_agents ON ingest.peers (account_id) WHERE kind = 'agent';
CREATE INDEX peers_by_first_name ON ingest.peers (first_name);
CREATE INDEX peers_by_last_name ON ingest.peers (last_name);
CALL ledger.protect('ingest.peers', 'durable');

CREATE TABLE ingest.sessions (
    account_id uuid,
    id uuid,
    scope_id uuid NOT NULL,
    key text NOT NULL,
    PRIMARY KEY (account_id, id),
    UNIQUE (key, scope_id, account_id),
    FOREIGN KEY (account_id, scope_id) REFERENCES ingest.scopes
);
CALL ledger.protect('ingest.sessions', 'durable');

CREATE TABLE ingest.participants (
    account_id uuid,
    session_id uuid,
    peer_id uuid,
    scope_id uuid NOT NULL,  -- the session's
    PRIMARY KEY (account_id, session_id, peer_id),
    FOREIGN KEY (account_id, session_id) REFERENCES ingest.sessions,
    FOREIGN KEY (account_id, peer_id) REFERENCES ingest.peers
);
CREATE INDEX participants_by_peer ON ingest.participants (peer_id, scope_id, session_id);
CALL ledger.protect('ingest.participants', 'durable');

CREATE TABLE ingest.messages (
    account_id uuid,
    id uuid,
    scope_id uuid NOT NULL,
    session_id uuid NOT NULL,
    speaker_id uuid,
    role text NOT NULL CHECK (role IN ('user', 'assistant', 'system', 'tool')),
    content text NOT NULL,
    salt bytea NOT NULL,  -- of the content's hash in the audit chain
    occurred_at timestamptz NOT NULL,
    utc_offset integer NOT NULL,  -- the speaker's, in seconds
    request_id text,
    request_hash bytea,
    warning text,
    created_at timestamptz NOT NULL,
    -- The stamp, which outlives the run.
    extracted_at timestamptz,
    attempt_count integer,
    refused jsonb,
    gave_statements boolean NOT NULL DEFAULT false,  -- also once they are erased
    PRIMARY KEY (account_id, id),
    FOREIGN KEY (account_id, session_id) REFERENCES ingest.sessions
);
CREATE UNIQUE INDEX messages_request ON ingest.messages (request_id, account_id)
    WHERE request_id IS NOT NULL;
CREATE INDEX messages_in_session ON ingest.messages (session_id, occurred_at, id);
CREATE INDEX messages_unstamped ON ingest.messages (account_id, id) WHERE extracted_at IS NULL;
CALL ledger.protect('ingest.messages', 'durable');

GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA ingest TO memhouse_ingest;
GRANT UPDATE (name, kind) ON ingest.peers TO memhouse_ingest;
GRANT UPDATE (member_keys) ON ingest.scopes TO memhouse_ingest;

CREATE VIEW ingest.published_scopes AS SELECT id, path, member_keys FROM ingest.scopes;
CREATE VIEW ingest.published_peers AS SELECT id, key, name, kind FROM ingest.peers;
CREATE VIEW ingest.peer_names AS
SELECT id, key AS word, false AS is_surname FROM ingest.peers
UNION ALL SELECT id, first_name, false FROM ingest.peers
UNION ALL SELECT id, last_name, true FROM ingest.peers;
CREATE VIEW ingest.published_sessions AS SELECT id, scope_id, key FROM ingest.sessions;
CREATE VIEW ingest.published_participants AS
SELECT session_id, peer_id, scope_id FROM ingest.participants;
CREATE VIEW ingest.published_messages AS
SELECT id, scope_id, session_id, speaker_id, role, content, occurred_at, utc_offset, created_at,
       extracted_at, gave_statements
FROM ingest.messages;
CREATE VIEW ingest.unstamped_messages AS
SELECT id, scope_id, created_at FROM ingest.messages WHERE extracted_at IS NULL;
GRANT SELECT ON ingest.published_scopes, ingest.published_peers TO memhouse_service;
GRANT SELECT ON ingest.published_participants, ingest.published_messages
    TO memhouse_extraction, memhouse_governance, memhouse_projection;
GRANT SELECT ON ingest.published_sessions TO memhouse_governance, memhouse_projection;
GRANT SELECT ON ingest.peer_names TO memhouse_projection;
GRANT SELECT ON ingest.unstamped_messages TO memhouse_admin;

-- Governance calls this in its commit. It returns when the message was accepted, and fails if
-- the message is gone.
CREATE FUNCTION ingest.stamp(message uuid, attempts integer, refusals jsonb, gave boolean)
RETURNS timestamptz LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    accepted_at timestamptz;
BEGIN
    UPDATE ingest.messages
    SET extracted_at = now(), attempt_count = attempts, refused = refusals, gave_statements = gave
    WHERE id = message
    RETURNING created_at INTO STRICT accepted_at;
    RETURN accepted_at;
END $$;
GRANT EXECUTE ON FUNCTION ingest.stamp TO memhouse_governance;
