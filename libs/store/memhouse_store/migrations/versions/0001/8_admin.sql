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
GRANT DELETE ON admin.model_roles TO memhouse_admin;

CREATE VIEW admin.published_credentials AS
SELECT c.id, c.peer_id, p.key AS peer_key, c.pinned, c.grants
FROM admin.credentials c LEFT JOIN ingest.published_peers p ON p.id = c.peer_id;
CREATE VIEW admin.published_model_roles AS
SELECT role, provider, model, base_url, api_key_ref, context_tokens FROM admin.model_roles;
CREATE VIEW admin.published_budget AS
SELECT a.daily_tokens,
       coalesce((SELECT tokens FROM ledger.daily_tokens
                 WHERE day = (now() AT TIME ZONE 'UTC')::date), 0) AS tokens_today
FROM admin.accounts a;
GRANT SELECT ON admin.published_credentials, admin.published_model_roles, admin.published_budget
    TO memhouse_service;

GRANT SELECT (account_id, name, ready) ON admin.accounts TO memhouse_crossing;
GRANT SELECT (account_id, id, secret_hash, revoked_at) ON admin.credentials TO memhouse_crossing;
CREATE POLICY crossing ON admin.accounts TO memhouse_crossing USING (true);
CREATE POLICY crossing ON admin.credentials TO memhouse_crossing USING (true);
