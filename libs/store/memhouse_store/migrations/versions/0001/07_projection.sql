-- Projection: indexes that can be rebuilt. An item is a message, a statement or a chunk.

-- How far along `ledger.arrivals` each of a scope's indexes has come.
CREATE TABLE projection.cursors (
    account_id uuid,
    scope_id uuid,
    action text,
    index text,  -- 'keywords', or an embedder's identity
    seq bigint NOT NULL,
    items bigint NOT NULL,
    total_length bigint NOT NULL,
    PRIMARY KEY (account_id, scope_id, action, index)
);
CALL ledger.protect('projection.cursors', 'rebuildable');

CREATE TABLE projection.postings (
    account_id uuid,
    scope_id uuid,
    term text COLLATE "C",
    item_id uuid,
    frequency integer NOT NULL,
    item_length integer NOT NULL,
    PRIMARY KEY (scope_id, term, item_id, account_id)
);
CREATE INDEX postings_of_item ON projection.postings (item_id);
CALL ledger.protect('projection.postings', 'rebuildable');

CREATE TABLE projection.vectors (
    account_id uuid,
    scope_id uuid,
    embedder text,  -- its identity, width included: vectors of two embedders are never compared
    item_id uuid,
    passage integer,
    embedding vector NOT NULL,
    PRIMARY KEY (scope_id, embedder, item_id, passage, account_id)
);
CREATE INDEX vectors_of_item ON projection.vectors (item_id);
ALTER TABLE projection.vectors ALTER embedding SET STORAGE MAIN;
CALL ledger.protect('projection.vectors', 'rebuildable');

-- How many of a version's chunks each index holds. They are indexed in order.
CREATE TABLE projection.versions (
    account_id uuid,
    version_id uuid,
    index text,
    scope_id uuid NOT NULL,
    chunks integer NOT NULL,
    PRIMARY KEY (version_id, index, account_id)
);
CALL ledger.protect('projection.versions', 'rebuildable');

-- Items whose words were masked. Their scope's next refresh makes their vectors again.
CREATE TABLE projection.unembedded (
    account_id uuid,
    item_id uuid,
    scope_id uuid NOT NULL,
    PRIMARY KEY (item_id, account_id)
);
CALL ledger.protect('projection.unembedded', 'rebuildable');

GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA projection TO memhouse_projection;

CREATE VIEW projection.published_cursors AS
SELECT scope_id, action, index, seq FROM projection.cursors;
GRANT SELECT ON projection.published_cursors TO memhouse_admin;
