-- Governance: knowledge, where it came from, and why it stands where it does.

CREATE TABLE governance.rules (
    account_id uuid,
    id uuid,
    scope_id uuid,  -- null for the Account's own rule
    target text NOT NULL,
    sensitivity text NOT NULL,
    gate_a text NOT NULL CHECK (gate_a IN ('auto_keep', 'auto_reject', 'review')),
    minimum_evidence text NOT NULL CHECK (minimum_evidence IN ('direct', 'indirect')),
    gate_b text NOT NULL CHECK (gate_b IN ('auto_place', 'review')),
    minimum_corroboration integer NOT NULL,
    PRIMARY KEY (account_id, id),
    UNIQUE NULLS NOT DISTINCT (account_id, scope_id, target, sensitivity)
);
CALL ledger.protect('governance.rules', 'durable');

CREATE TABLE governance.knowledge (
    account_id uuid,
    id uuid,
    identity bytea NOT NULL,  -- a hash of the scope, subject, normalised text and valid time
    scope_id uuid NOT NULL,
    subject_id uuid,  -- null when the subject is the scope
    statement text NOT NULL,
    kind text NOT NULL,
    relevant_from timestamptz,
    relevant_until timestamptz,
    utc_offset integer NOT NULL,  -- the speaker's, in seconds
    target text NOT NULL,
    sensitivity text NOT NULL,
    state text NOT NULL DEFAULT 'proposed',
    created_at timestamptz NOT NULL DEFAULT now(),
    -- What its provenance adds up to.
    evidence text NOT NULL,
    confidence double precision NOT NULL,
    said_at timestamptz NOT NULL,
    said_by uuid[] NOT NULL DEFAULT '{}',
    document_ids uuid[] NOT NULL DEFAULT '{}',
    uploaded_by uuid[] NOT NULL DEFAULT '{}',
    corroboration integer NOT NULL DEFAULT 0,
    PRIMARY KEY (account_id, id),
    UNIQUE (identity, account_id)
);
CREATE INDEX knowledge_in_scope ON governance.knowledge (scope_id, id);
CALL ledger.protect('governance.knowledge', 'durable');

CREATE TABLE governance.provenance (
    account_id uuid,
    knowledge_id uuid,
    observation_id uuid,
    document_id uuid,  -- null when the observation is a message
    span_start integer,  -- in code points; null when the observation is only context
    span_end integer,
    provider text NOT NULL,
    model text NOT NULL,
    model_version text NOT NULL,
    prompt_version text NOT NULL,
    pipeline_version text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    withdrawn_at timestamptz,  -- when its version became a tombstone
    PRIMARY KEY (account_id, knowledge_id, observation_id),
    FOREIGN KEY (account_id, knowledge_id) REFERENCES governance.knowledge
);
CREATE INDEX provenance_of_observation ON governance.provenance (observation_id);
CALL ledger.protect('governance.provenance', 'durable');

CREATE TABLE governance.decisions (
    account_id uuid,
    knowledge_id uuid,
    id uuid,
    gate text NOT NULL CHECK (gate IN ('a', 'b')),
    verdict text NOT NULL,
    reason text NOT NULL,
    rule_id uuid,
    actor text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, knowledge_id, id)
);
CALL ledger.protect('governance.decisions', 'durable');

CREATE TABLE governance.lifecycle_events (
    account_id uuid,
    knowledge_id uuid,
    id uuid,
    from_state text NOT NULL,
    to_state text NOT NULL,
    decision_id uuid,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, knowledge_id, id)
);
CALL ledger.protect('governance.lifecycle_events', 'durable');

-- What the sections of a version gave, until it commits.
CREATE TABLE governance.staged_sections (
    account_id uuid,
    version_id uuid,
    section integer,
    extraction bytea NOT NULL,  -- a CommitExtractionRequest
    PRIMARY KEY (version_id, section, account_id)
);
CALL ledger.protect('governance.staged_sections', 'local');

GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA governance TO memhouse_governance;
GRANT DELETE ON governance.rules, governance.staged_sections TO memhouse_governance;
GRANT UPDATE (state, target, sensitivity, evidence, confidence, said_at, said_by, document_ids,
              uploaded_by, corroboration)
    ON governance.knowledge TO memhouse_governance;
GRANT UPDATE (span_start, span_end, withdrawn_at) ON governance.provenance TO memhouse_governance;

CREATE VIEW governance.published_knowledge AS
SELECT k.id, k.scope_id, k.subject_id, k.statement, k.kind, k.relevant_from, k.relevant_until,
       k.utc_offset, k.target, k.sensitivity, k.state, k.created_at, k.evidence, k.confidence,
       k.said_at, k.said_by, k.document_ids, k.uploaded_by, k.corroboration,
       (SELECT key FROM ingest.published_peers WHERE id = k.subject_id) AS subject_key,
       ARRAY(SELECT observation_id FROM governance.provenance
             WHERE knowledge_id = k.id AND document_id IS NULL
             ORDER BY span_start IS NULL, observation_id) AS source_message_ids
FROM governance.knowledge k;
CREATE VIEW governance.published_support AS
SELECT knowledge_id, observation_id FROM governance.provenance
WHERE span_start IS NOT NULL AND withdrawn_at IS NULL;
GRANT SELECT ON governance.published_knowledge, governance.published_support
    TO memhouse_document, memhouse_governance, memhouse_ingest, memhouse_projection;

CREATE VIEW governance.published_sections AS
SELECT version_id, section FROM governance.staged_sections;
GRANT SELECT ON governance.published_sections TO memhouse_extraction;
