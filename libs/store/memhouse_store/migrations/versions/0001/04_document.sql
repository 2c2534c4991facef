-- Documents. The document service keeps their bytes and chunks, and ingest records their versions.

CREATE TABLE document.blobs (
    account_id uuid,
    id uuid,
    hash bytea NOT NULL,
    touched_at timestamptz NOT NULL DEFAULT now(),  -- by the latest upload of these bytes
    PRIMARY KEY (account_id, id),
    UNIQUE (hash, account_id),
    UNIQUE (id, hash, account_id)
);
CALL ledger.protect('document.blobs', 'durable');

-- Blobs that no version can name any more, and whose bytes are still to be deleted.
CREATE TABLE document.discards (
    account_id uuid,
    id uuid,
    hash bytea NOT NULL,
    PRIMARY KEY (account_id, id)
);
CALL ledger.protect('document.discards', 'local');

CREATE TABLE ingest.documents (
    account_id uuid,
    id uuid,
    scope_id uuid NOT NULL,
    key text NOT NULL,
    PRIMARY KEY (account_id, id),
    UNIQUE (key, scope_id, account_id),
    FOREIGN KEY (account_id, scope_id) REFERENCES ingest.scopes
);
CREATE INDEX documents_in_scope ON ingest.documents (scope_id, id);
CALL ledger.protect('ingest.documents', 'durable');

CREATE TABLE ingest.versions (
    account_id uuid,
    id uuid,
    document_id uuid NOT NULL,
    number integer NOT NULL,
    scope_id uuid NOT NULL,
    blob_id uuid NOT NULL,
    hash bytea NOT NULL,
    size bigint NOT NULL,
    file_name text NOT NULL,
    uploader_id uuid,
    salt bytea NOT NULL,  -- of the content's hash in the audit chain
    occurred_at timestamptz NOT NULL,
    utc_offset integer NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- Only these change.
    state text NOT NULL DEFAULT 'pending'
        CHECK (state IN ('pending', 'current', 'superseded', 'deleted')),
    attempt_count integer,
    refused jsonb,
    PRIMARY KEY (account_id, id),
    UNIQUE (document_id, number, account_id),
    FOREIGN KEY (account_id, document_id) REFERENCES ingest.documents,
    FOREIGN KEY (blob_id, hash, account_id) REFERENCES document.blobs (id, hash, account_id)
);
CREATE INDEX versions_of_blob ON ingest.versions (blob_id);
CREATE INDEX versions_pending ON ingest.versions (account_id, id) WHERE state = 'pending';
CALL ledger.protect('ingest.versions', 'durable');

GRANT SELECT, INSERT ON ingest.documents, ingest.versions TO memhouse_ingest;
GRANT UPDATE (key) ON ingest.documents TO memhouse_ingest;  -- which lets it lock the row

CREATE VIEW ingest.published_documents AS
SELECT id, scope_id, key, (SELECT path FROM ingest.scopes s WHERE s.id = scope_id) AS scope_path
FROM ingest.documents;
CREATE VIEW ingest.published_versions AS
SELECT id, document_id, number, scope_id, blob_id, hash, size, file_name, uploader_id, occurred_at,
       utc_offset, created_at, state, attempt_count, refused
FROM ingest.versions;
GRANT SELECT ON ingest.published_documents, ingest.published_versions
    TO memhouse_document, memhouse_extraction, memhouse_governance, memhouse_projection;

CREATE VIEW ingest.unstamped_versions AS
SELECT id, scope_id, created_at FROM ingest.versions WHERE state = 'pending';
GRANT SELECT ON ingest.unstamped_versions TO memhouse_admin;

-- Governance calls these two in its commits. Each returns the versions whose state it changed.
-- A version that is already a tombstone is left so, which keeps a late one from becoming current.
CREATE FUNCTION ingest.stamp_version(version uuid, attempts integer, refusals jsonb)
RETURNS TABLE (version_id uuid, new_state text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
    this ingest.versions;
BEGIN
    PERFORM FROM ingest.documents
    WHERE id = (SELECT document_id FROM ingest.versions WHERE id = version) FOR NO KEY UPDATE;
    UPDATE ingest.versions SET state = 'current', attempt_count = attempts, refused = refusals
    WHERE id = version AND state = 'pending' RETURNING * INTO this;
    IF FOUND THEN
        RETURN QUERY SELECT this.id, this.state;
        RETURN QUERY UPDATE ingest.versions SET state = 'superseded'
        WHERE document_id = this.document_id AND number < this.number
          AND state IN ('pending', 'current')
        RETURNING id, state;
    END IF;
END $$;

CREATE FUNCTION ingest.tombstone(document uuid) RETURNS TABLE (version_id uuid, new_state text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
BEGIN
    PERFORM FROM ingest.documents WHERE id = document FOR NO KEY UPDATE;
    RETURN QUERY UPDATE ingest.versions SET state = 'deleted'
    WHERE document_id = document AND state IN ('pending', 'current') RETURNING id, state;
END $$;
GRANT EXECUTE ON FUNCTION ingest.stamp_version, ingest.tombstone TO memhouse_governance;

-- A version's text is its chunks in order, with an empty line between each two.
CREATE TABLE document.chunks (
    account_id uuid,
    id uuid,  -- derived from the version and the position
    version_id uuid NOT NULL,
    position integer NOT NULL,
    section integer NOT NULL,  -- a section's chunks are extracted together
    start bigint NOT NULL,  -- in the version's text, in code points
    page integer,
    heading text,
    text text NOT NULL,
    PRIMARY KEY (account_id, id)
);
CREATE INDEX chunks_in_order ON document.chunks (version_id, position);
CREATE INDEX chunks_by_offset ON document.chunks (version_id, start);
CREATE INDEX chunks_in_section ON document.chunks (version_id, section);
CALL ledger.protect('document.chunks', 'rebuildable');

-- Written once all of a version's chunks are staged.
CREATE TABLE document.parses (
    account_id uuid,
    version_id uuid,
    chunks integer NOT NULL,
    sections integer NOT NULL,
    PRIMARY KEY (account_id, version_id)
);
CALL ledger.protect('document.parses', 'rebuildable');

CREATE VIEW document.published_chunks AS
SELECT id, version_id, position, section, start, page, heading, text FROM document.chunks;
CREATE VIEW document.published_parses AS SELECT version_id, chunks, sections FROM document.parses;
GRANT SELECT ON document.published_chunks, document.published_parses
    TO memhouse_extraction, memhouse_governance, memhouse_projection;

-- The chunks that a span of a version's text touches.
CREATE FUNCTION document.chunks_spanning(version uuid, low bigint, high bigint) RETURNS uuid[]
LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT id FROM document.published_chunks
    WHERE version_id = version AND start < high AND start >= (
        SELECT max(start) FROM document.published_chunks
        WHERE version_id = version AND start <= low));
GRANT EXECUTE ON FUNCTION document.chunks_spanning TO memhouse_governance, memhouse_projection;

CREATE TABLE document.connectors (
    account_id uuid,
    id uuid,  -- also the id of its run
    name text NOT NULL,
    kind text NOT NULL,
    location text NOT NULL,
    scope_id uuid NOT NULL,
    scope_path text NOT NULL,
    access_key_ref text,
    secret_key_ref text,
    region text,
    interval_seconds integer NOT NULL,
    paused boolean NOT NULL DEFAULT false,
    due_at timestamptz NOT NULL DEFAULT now(),
    synced_at timestamptz,
    last_error_class text,
    -- The listing under way. Its number fences out a worker that is still on an earlier one.
    listing bigint NOT NULL DEFAULT 1,
    cursor text,
    partial boolean NOT NULL DEFAULT false,
    PRIMARY KEY (account_id, id),
    UNIQUE (name, account_id)
);
CALL ledger.protect('document.connectors', 'durable');

CREATE TABLE document.connector_files (
    account_id uuid,
    connector_id uuid,
    path text,
    fingerprint text,  -- null until the file, as last listed, has been handled
    listing bigint NOT NULL,  -- the latest that had it
    error_class text,
    PRIMARY KEY (connector_id, path, account_id),
    FOREIGN KEY (account_id, connector_id) REFERENCES document.connectors ON DELETE CASCADE
) WITH (fillfactor = 70);
CALL ledger.protect('document.connector_files', 'durable');

GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA document TO memhouse_document;

CREATE VIEW document.due_connectors AS
SELECT id, scope_id, due_at FROM document.connectors WHERE NOT paused AND due_at <= now();
GRANT SELECT ON document.due_connectors TO memhouse_admin, memhouse_document;

GRANT SELECT (account_id, paused, due_at) ON document.connectors TO memhouse_crossing;
CREATE POLICY crossing ON document.connectors TO memhouse_crossing USING (true);
