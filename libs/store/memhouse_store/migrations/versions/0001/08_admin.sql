-- Admin: Accounts, who may call for them, and their model settings.

CREATE TABLE admin.accounts (
    account_id uuid PRIMARY KEY,
    name text NOT NULL UNIQUE,
    ready boolean NOT NULL DEFAULT false,  -- false until it has its rules and its keys
    daily_tokens bigint,
    created_at timestamptz NOT NULL DEFAULT now()
);
CALL ledger.protect('admin.accounts', 'durable');

CREATE TABLE admin.credentials (
    account_id uuid REFERENCES admin.accounts,
    id uuid,
    name text NOT NULL,
    secret_hash bytea NOT NULL UNIQUE,
    peer_id uuid,
    pinned boolean NOT NULL,
    grants jsonb NOT NULL,  -- a list of {scope_path, role}; a deny has no role
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz,
    PRIMARY KEY (account_id, id)
);
CALL ledger.protect('admin.credentials', 'local');

CREATE TABLE admin.people (
    account_id uuid REFERENCES admin.accounts,
    id uuid,  -- their Peer's
    password_hash text NOT NULL,
    token_series uuid NOT NULL DEFAULT gen_random_uuid(),  -- a new one ends all their tokens
    grants jsonb NOT NULL,
    first boolean NOT NULL,  -- made by the operator, who can reset its password
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, id)
);
CALL ledger.protect('admin.people', 'local');

-- Attempts at a name in no known Account are counted too, under the nil id.
CREATE TABLE admin.sign_in_attempts (
    account_id uuid,
    name_hash bytea,  -- keyed
    attempts integer NOT NULL DEFAULT 1,
    until timestamptz NOT NULL,
    PRIMARY KEY (name_hash, account_id)
);
CREATE INDEX sign_in_attempts_ending ON admin.sign_in_attempts (account_id, until);
CALL ledger.protect('admin.sign_in_attempts', 'local');

CREATE TABLE admin.model_roles (
    account_id uuid REFERENCES admin.accounts,
    role text,
    provider text NOT NULL,
    model text,
    base_url text,
    api_key_ref text,
    context_tokens integer,
    PRIMARY KEY (account_id, role)
);
CALL ledger.protect('admin.model_roles', 'local');

GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA admin TO memhouse_admin;
GRANT DELETE ON admin.credentials, admin.people, admin.sign_in_attempts, admin.model_roles
    TO memhouse_admin;

-- A key or a sign-in stops as soon as its Peer is erased.
CREATE VIEW admin.published_credentials AS
SELECT c.id, c.peer_id, p.key AS peer_key, c.pinned, c.grants
FROM admin.credentials c LEFT JOIN ingest.published_peers p ON p.id = c.peer_id
WHERE c.revoked_at IS NULL AND (c.peer_id IS NULL OR p.id IS NOT NULL);
CREATE VIEW admin.published_people AS
SELECT id, p.key AS peer_key, p.name, s.grants, s.token_series, s.first, s.created_at
FROM admin.people s JOIN ingest.published_peers p USING (id);
CREATE VIEW admin.published_model_roles AS
SELECT role, provider, model, base_url, api_key_ref, context_tokens FROM admin.model_roles;
CREATE VIEW admin.published_account AS SELECT ready FROM admin.accounts;
GRANT SELECT ON admin.published_account TO memhouse_document;
CREATE VIEW admin.published_budget AS
SELECT a.daily_tokens,
       coalesce((SELECT tokens FROM ledger.daily_tokens
                 WHERE day = (now() AT TIME ZONE 'UTC')::date), 0) AS tokens_today
FROM admin.accounts a;
GRANT SELECT ON admin.published_credentials, admin.published_people, admin.published_model_roles,
                admin.published_budget TO memhouse_service;

GRANT SELECT (account_id, name, ready) ON admin.accounts TO memhouse_crossing;
GRANT SELECT (account_id, id, secret_hash, revoked_at) ON admin.credentials TO memhouse_crossing;
CREATE POLICY crossing ON admin.accounts TO memhouse_crossing USING (true);
CREATE POLICY crossing ON admin.credentials TO memhouse_crossing USING (true);
