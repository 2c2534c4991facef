-- Governance: knowledge, where it came from, and why it stands where it does.

-- A row is one version of a rule. Only its retirement is written later.
CREATE TABLE governance.rules (
    account_id uuid,
    id uuid,
    version integer NOT NULL,
    scope_id uuid,  -- null for the Account's own rule
    scope_path text,
    target text NOT NULL,
    sensitivity text NOT NULL,
    gate_a text NOT NULL CHECK (gate_a IN ('auto_keep', 'auto_reject', 'review')),
    minimum_evidence text NOT NULL CHECK (minimum_evidence IN ('direct', 'indirect')),
    gate_b text NOT NULL CHECK (gate_b IN ('auto_place', 'review')),
    minimum_corroboration integer NOT NULL,
    revalidate_days integer,
    expire_days integer,
    auto_supersede boolean NOT NULL DEFAULT false,
    actor text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    retired_at timestamptz,
    PRIMARY KEY (account_id, id)
);
CREATE UNIQUE INDEX rules_in_force ON governance.rules (account_id, scope_id, target, sensitivity)
    NULLS NOT DISTINCT WHERE retired_at IS NULL;
CALL ledger.protect('governance.rules', 'durable');

-- An Account has a row while it is declared to have no reachable subjects.
CREATE TABLE governance.automatic_consent (account_id uuid PRIMARY KEY);
CALL ledger.protect('governance.automatic_consent', 'durable');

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
    last_said_at timestamptz NOT NULL,
    said_by uuid[] NOT NULL DEFAULT '{}',
    echoed_by uuid[] NOT NULL DEFAULT '{}',  -- said what it replaced, which shows them nothing
    document_ids uuid[] NOT NULL DEFAULT '{}',
    uploaded_by uuid[] NOT NULL DEFAULT '{}',
    corroboration integer NOT NULL DEFAULT 0,
    -- What its decisions add up to.
    revision integer NOT NULL DEFAULT 0,
    approved_target text,  -- the level that it is cleared for, consent apart
    consents text[] NOT NULL DEFAULT '{}',
    withdrawn_consents text[] NOT NULL DEFAULT '{}',  -- while there is one, none is automatic
    deferred_until timestamptz,
    revalidate_after timestamptz,
    expires_at timestamptz,
    shared_in uuid,  -- the root scope, once it has been placed at account level
    replaced_by uuid,
    succession text CHECK (succession IN ('edited', 'merged', 'consolidated')),
    follow_up boolean NOT NULL DEFAULT false,  -- the governance lane has yet to look at it
    outdated_by uuid,  -- the later statement that superseded it
    outdated_at timestamptz,  -- in valid time
    -- For dream-time.
    changed_at timestamptz,  -- its last change that a pass has to see
    examined boolean NOT NULL DEFAULT false,  -- a model has compared it since it was placed
    gist bytea,  -- a hash that its duplicates share
    set_key bytea,  -- a hash that a set's members and its aggregates share
    derivation text CHECK (derivation IN ('aggregate', 'deduction')),
    in_doubt boolean NOT NULL DEFAULT false,  -- a rival has brought its revalidation forward
    -- These two are never unset. They spare every other statement a lookup.
    is_input boolean NOT NULL DEFAULT false,
    has_rivals boolean NOT NULL DEFAULT false,
    PRIMARY KEY (account_id, id),
    UNIQUE (identity, account_id)
);
CREATE INDEX knowledge_in_scope ON governance.knowledge (scope_id, id);
CREATE INDEX knowledge_of_subject ON governance.knowledge (subject_id, id);
CREATE INDEX knowledge_shared ON governance.knowledge (shared_in) WHERE shared_in IS NOT NULL;
CREATE INDEX knowledge_replaced ON governance.knowledge (replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX knowledge_to_follow_up ON governance.knowledge (account_id, id) WHERE follow_up;
CREATE INDEX knowledge_to_review ON governance.knowledge (account_id, id)
    WHERE state IN ('provisional', 'held', 'contested')
       OR (subject_id IS NULL AND revalidate_after IS NOT NULL)
       OR (has_rivals AND state IN ('active', 'needs_revalidation'));
CREATE INDEX knowledge_changed ON governance.knowledge (scope_id, changed_at, id)
    WHERE changed_at IS NOT NULL AND state IN ('active', 'needs_revalidation');
CREATE INDEX knowledge_by_gist ON governance.knowledge (gist) WHERE gist IS NOT NULL;
CREATE INDEX knowledge_in_set ON governance.knowledge (set_key) WHERE set_key IS NOT NULL;
CREATE INDEX knowledge_outdated ON governance.knowledge (outdated_by) WHERE outdated_by IS NOT NULL;
CREATE INDEX knowledge_to_revalidate ON governance.knowledge (account_id, revalidate_after)
    WHERE state = 'active' AND revalidate_after IS NOT NULL;
CREATE INDEX knowledge_to_expire ON governance.knowledge (account_id, expires_at)
    WHERE state IN ('active', 'needs_revalidation') AND expires_at IS NOT NULL;
CALL ledger.protect('governance.knowledge', 'durable');

CREATE TABLE governance.provenance (
    account_id uuid,
    knowledge_id uuid,
    observation_id uuid,
    document_id uuid,  -- null when the observation is a message
    span_start integer,  -- in code points; null when the observation is only context
    span_end integer,
    basis text NOT NULL DEFAULT 'extracted'
        CHECK (basis IN ('extracted', 'repeated', 'merged', 'confirmed', 'derived')),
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

-- What an aggregate or a deduction rests on.
CREATE TABLE governance.inputs (
    account_id uuid,
    knowledge_id uuid,
    input_id uuid,
    PRIMARY KEY (knowledge_id, input_id, account_id),
    FOREIGN KEY (account_id, knowledge_id) REFERENCES governance.knowledge ON DELETE CASCADE,
    FOREIGN KEY (account_id, input_id) REFERENCES governance.knowledge ON DELETE CASCADE
);
CREATE INDEX inputs_by_input ON governance.inputs (input_id);
CALL ledger.protect('governance.inputs', 'durable');

CREATE TABLE governance.edges (
    account_id uuid,
    from_id uuid,
    to_id uuid,
    relation text CHECK (relation = 'supports' OR (relation = 'contradicts' AND from_id < to_id)),
    provider text NOT NULL,
    model text NOT NULL,
    model_version text NOT NULL,
    prompt_version text NOT NULL,
    pipeline_version text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    dismissed_at timestamptz,  -- when a curator found that both hold
    PRIMARY KEY (from_id, to_id, relation, account_id),
    FOREIGN KEY (account_id, from_id) REFERENCES governance.knowledge ON DELETE CASCADE,
    FOREIGN KEY (account_id, to_id) REFERENCES governance.knowledge ON DELETE CASCADE
);
CREATE INDEX edges_by_end ON governance.edges (to_id);
CALL ledger.protect('governance.edges', 'durable');

-- The last change that a scope's dream-time passes have taken in.
CREATE TABLE governance.watermarks (
    account_id uuid,
    scope_id uuid,
    changed_at timestamptz NOT NULL,
    knowledge_id uuid NOT NULL,
    is_partial boolean NOT NULL,  -- that pass left changes for the next
    passed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (scope_id, account_id)
);
CALL ledger.protect('governance.watermarks', 'durable');

-- Decisions and lifecycle events outlast an erased statement. A decision's note does not.
CREATE TABLE governance.decisions (
    account_id uuid,
    knowledge_id uuid,
    id uuid,
    gate text CHECK (gate IN ('a', 'b')),
    verdict text NOT NULL,
    reason text NOT NULL,
    target text NOT NULL,
    rule_id uuid,
    actor text NOT NULL,
    note text,
    revision integer NOT NULL,  -- that it gave the statement
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, knowledge_id, id)
);
CREATE INDEX decisions_with_notes ON governance.decisions (actor) WHERE note IS NOT NULL;
CALL ledger.protect('governance.decisions', 'durable');

CREATE TABLE governance.lifecycle_events (
    account_id uuid,
    knowledge_id uuid,
    id uuid,
    from_state text NOT NULL,
    to_state text NOT NULL,
    cause text NOT NULL,
    revision integer NOT NULL,
    decision_id uuid,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, knowledge_id, id)
);
CALL ledger.protect('governance.lifecycle_events', 'durable');

CREATE TABLE governance.questions (
    account_id uuid,
    id uuid,
    knowledge_id uuid NOT NULL,
    subject_id uuid NOT NULL,
    about_state text NOT NULL,  -- it can be asked only while its statement is in this state
    outcome text CHECK (outcome IN ('confirmed', 'denied', 'unanswered', 'overtaken')),
    times_asked integer NOT NULL DEFAULT 0,
    asked_at timestamptz,
    asked_in uuid,  -- the session
    answer_id uuid,  -- the message
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, id),
    FOREIGN KEY (account_id, knowledge_id) REFERENCES governance.knowledge ON DELETE CASCADE
);
CREATE INDEX questions_of_knowledge ON governance.questions (knowledge_id);
CREATE INDEX questions_open ON governance.questions (subject_id, id) WHERE outcome IS NULL;
CREATE INDEX questions_asked ON governance.questions (subject_id, asked_at)
    WHERE asked_at IS NOT NULL;
CALL ledger.protect('governance.questions', 'durable');

-- The supporting words of redacted statements. A mask lasts as long as its observation.
CREATE TABLE governance.masks (
    account_id uuid,
    observation_id uuid,
    span_start integer,
    span_end integer,
    indexed boolean NOT NULL DEFAULT false,
    PRIMARY KEY (observation_id, span_start, span_end, account_id)
);
CREATE INDEX masks_of_account ON governance.masks (account_id, indexed);
CALL ledger.protect('governance.masks', 'durable');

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
GRANT DELETE ON governance.automatic_consent, governance.knowledge, governance.provenance,
                governance.inputs, governance.masks, governance.staged_sections TO memhouse_governance;
GRANT UPDATE (identity, state, target, sensitivity, evidence, confidence, said_at, said_by,
              echoed_by, document_ids, uploaded_by, corroboration, revision, approved_target,
              consents, withdrawn_consents, deferred_until, revalidate_after, expires_at,
              shared_in, replaced_by, succession, follow_up, last_said_at, outdated_by, outdated_at,
              changed_at, examined, gist, set_key, in_doubt, is_input, has_rivals)
    ON governance.knowledge TO memhouse_governance;
GRANT UPDATE (span_start, span_end, basis, withdrawn_at) ON governance.provenance
    TO memhouse_governance;
GRANT UPDATE (retired_at) ON governance.rules TO memhouse_governance;
GRANT UPDATE (note) ON governance.decisions TO memhouse_governance;
GRANT UPDATE (dismissed_at) ON governance.edges TO memhouse_governance;
GRANT UPDATE ON governance.questions, governance.masks, governance.watermarks
    TO memhouse_governance;

-- Each edge as both of its ends see it.
CREATE VIEW governance.edge_ends AS
SELECT from_id AS knowledge_id, to_id AS other_id, * FROM governance.edges
UNION ALL
SELECT to_id, from_id, * FROM governance.edges;
-- A statement's rivals are those that contradict it. Later is by when they were last said.
CREATE VIEW governance.rivals AS
SELECT e.knowledge_id, e.created_at AS found_at, rival.*
FROM governance.edge_ends e, LATERAL (
    SELECT r.id AS rival_id, r.subject_id, r.last_said_at, r.outdated_at,
           coalesce(r.relevant_from, r.said_at) AS holds_from,
           (r.last_said_at, r.id) > (k.last_said_at, k.id) AS is_later,
           r.state IN ('active', 'needs_revalidation') AND coalesce(r.expires_at > now(), true)
               AS is_placed
    FROM governance.knowledge k, governance.knowledge r
    WHERE k.id = e.knowledge_id AND r.id = e.other_id LIMIT 1) rival
WHERE e.relation = 'contradicts' AND e.dismissed_at IS NULL;
GRANT SELECT ON governance.edge_ends TO memhouse_governance;
GRANT SELECT ON governance.rivals
    TO memhouse_document, memhouse_governance, memhouse_ingest, memhouse_projection;

-- `state` follows the dates at once. The sweeps only record what has happened.
CREATE VIEW governance.published_knowledge AS
SELECT k.id, k.scope_id, k.subject_id, k.statement, k.kind, k.relevant_from, k.relevant_until,
       k.utc_offset, k.target, k.sensitivity, k.created_at, k.evidence, k.confidence,
       k.said_at, k.said_by, k.document_ids, k.uploaded_by, k.corroboration, k.revision,
       k.approved_target, k.consents, k.deferred_until, k.revalidate_after, k.expires_at,
       k.shared_in, k.replaced_by, k.last_said_at, k.outdated_by, k.outdated_at, k.derivation,
       k.succession, k.has_rivals,
       CASE WHEN k.state IN ('active', 'needs_revalidation') AND k.expires_at <= now()
                THEN 'expired'
            WHEN k.state = 'active' AND k.revalidate_after <= now() THEN 'needs_revalidation'
            ELSE k.state END AS state,
       (k.state = 'contested' OR (k.state IN ('provisional', 'held') AND k.approved_target IS NULL)
        OR (k.state IN ('active', 'needs_revalidation') AND k.subject_id IS NULL
            AND k.revalidate_after <= now() AND coalesce(k.expires_at > now(), true))
       ) IS TRUE AS awaits_review,
       (k.state IN ('held', 'active', 'needs_revalidation') AND k.subject_id IS NOT NULL
        AND k.sensitivity IN ('personal', 'restricted')
        AND coalesce(k.approved_target, k.target)
            <> ALL (k.consents || k.withdrawn_consents || ARRAY['peer'])
       ) AS awaits_consent,
       (SELECT key FROM ingest.published_peers WHERE id = k.subject_id) AS subject_key,
       ARRAY(SELECT observation_id FROM governance.provenance
             WHERE knowledge_id = k.id AND document_id IS NULL
             ORDER BY span_start IS NULL, observation_id) AS source_message_ids
FROM governance.knowledge k;
CREATE VIEW governance.published_support AS
SELECT knowledge_id, observation_id, document_id, span_start, span_end FROM governance.provenance
WHERE span_start IS NOT NULL AND withdrawn_at IS NULL;
GRANT SELECT ON governance.published_knowledge, governance.published_support
    TO memhouse_document, memhouse_extraction, memhouse_governance, memhouse_ingest,
       memhouse_projection;

-- What dream-time has to see. A statement is there once, at its last change.
CREATE VIEW governance.published_changes AS
SELECT scope_id, changed_at, id, examined FROM governance.knowledge
WHERE changed_at IS NOT NULL AND state IN ('active', 'needs_revalidation')
  AND coalesce(expires_at > now(), true);
CREATE VIEW governance.published_watermarks AS
SELECT s.id AS scope_id, s.path, coalesce(w.changed_at, 'epoch') AS changed_at,
       coalesce(w.knowledge_id, '00000000-0000-0000-0000-000000000000') AS knowledge_id,
       coalesce(w.is_partial, false) AS is_partial, w.passed_at
FROM ingest.published_scopes s LEFT JOIN governance.watermarks w ON w.scope_id = s.id;
GRANT SELECT ON governance.published_changes, governance.published_watermarks
    TO memhouse_admin, memhouse_extraction, memhouse_governance;

CREATE VIEW governance.published_masks AS
SELECT observation_id, span_start, span_end FROM governance.masks;
GRANT SELECT ON governance.published_masks TO memhouse_governance, memhouse_projection;

CREATE VIEW governance.due_follow_ups AS
SELECT id FROM governance.knowledge WHERE follow_up
UNION ALL
SELECT observation_id FROM governance.masks WHERE NOT indexed;
GRANT SELECT ON governance.due_follow_ups TO memhouse_admin;

CREATE VIEW governance.published_sections AS
SELECT version_id, section FROM governance.staged_sections;
GRANT SELECT ON governance.published_sections TO memhouse_extraction;
