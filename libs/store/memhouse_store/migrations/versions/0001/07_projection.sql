-- Projection: indexes that can be rebuilt. An item is a message, a statement or a chunk.
--
-- `audience` is whom an entry is for: a session's participants, one Peer, or with the nil id every
-- reader. It lets a search pass over others' entries cheaply, and never decides what is shown.
-- `since` does the same for a search with `as_of`.

-- How far along each feed of `ledger.arrivals` each of a scope's indexes has come.
CREATE TABLE projection.cursors (
    account_id uuid,
    scope_id uuid,
    feed text,
    index text,  -- a vector index is named after its embedder, and only such a name has a colon
    seq bigint NOT NULL,
    PRIMARY KEY (scope_id, feed, index, account_id)
);
CALL ledger.protect('projection.cursors', 'rebuildable');

-- How many of a version's chunks each index holds. They are indexed in order.
CREATE TABLE projection.versions (
    account_id uuid,
    version_id uuid,
    index text,
    scope_id uuid NOT NULL,
    chunks integer NOT NULL,
    PRIMARY KEY (version_id, index, account_id)
);
CREATE INDEX versions_in_scope ON projection.versions (scope_id);
CALL ledger.protect('projection.versions', 'rebuildable');

-- Scopes whose next refresh starts from nothing.
CREATE TABLE projection.due_rebuilds (
    account_id uuid,
    scope_id uuid,
    PRIMARY KEY (scope_id, account_id)
);
CALL ledger.protect('projection.due_rebuilds', 'local');

-- A search reads the index alone, which needs the table vacuumed soon after it grows.
CREATE TABLE projection.postings (
    account_id uuid,
    scope_id uuid,
    item_id uuid NOT NULL,
    audience uuid,
    draw bigint,  -- a hash of the item's id, so a term's first postings are a fair sample
    since timestamptz NOT NULL,
    frequency integer NOT NULL,
    item_length integer NOT NULL,
    type smallint NOT NULL,
    term text COLLATE "C",
    PRIMARY KEY (scope_id, term, draw, audience, account_id)
        INCLUDE (item_id, frequency, item_length, type, since)
) WITH (autovacuum_vacuum_insert_scale_factor = 0.02);
CREATE INDEX postings_of_item ON projection.postings (item_id);
CALL ledger.protect('projection.postings', 'rebuildable');

-- How many items have postings, and their summed length. The greatest id stands for them all.
CREATE TABLE projection.totals (
    account_id uuid,
    scope_id uuid,
    audience uuid,
    items bigint NOT NULL,
    length bigint NOT NULL,
    PRIMARY KEY (scope_id, audience, account_id)
);
CALL ledger.protect('projection.totals', 'rebuildable');

CREATE TABLE projection.vectors (
    account_id uuid,
    scope_id uuid NOT NULL,
    item_id uuid,
    audience uuid NOT NULL,
    serial bigint GENERATED ALWAYS AS IDENTITY,  -- in commit order within a scope
    since timestamptz NOT NULL,
    passage integer,
    type smallint NOT NULL,
    embedder text,  -- its identity, width included: vectors of two embedders are never compared
    sketch bytea NOT NULL,
    embedding halfvec NOT NULL,
    PRIMARY KEY (item_id, embedder, scope_id, passage, account_id)
);
CREATE INDEX vectors_in_order ON projection.vectors (scope_id, embedder, serial);
ALTER TABLE projection.vectors ALTER embedding SET STORAGE MAIN;
CALL ledger.protect('projection.vectors', 'rebuildable');

-- What ranking knows of an item besides its words. It holds no text.
CREATE TABLE projection.recall_documents (
    account_id uuid,
    scope_id uuid,
    item_id uuid,
    audience uuid NOT NULL,
    peer_id uuid,  -- its speaker, or its subject
    said_at timestamptz NOT NULL,
    about_from timestamptz,  -- from the first to the last of the dates that it names
    about_until timestamptz,
    words integer NOT NULL,
    type smallint NOT NULL,
    asks boolean NOT NULL,
    has_names boolean NOT NULL,
    is_english boolean NOT NULL,
    PRIMARY KEY (item_id, scope_id, account_id)
);
CREATE INDEX recall_by_time ON projection.recall_documents (scope_id, said_at);
CREATE INDEX recall_by_date ON projection.recall_documents (scope_id, about_from)
    WHERE about_from IS NOT NULL;
CREATE INDEX recall_by_peer ON projection.recall_documents (peer_id, scope_id, said_at);
CALL ledger.protect('projection.recall_documents', 'rebuildable');

-- An entity has no row of its own. Each name and each link belongs to the item that gives it, so
-- it is seen by that item's readers alone, and goes with it.
CREATE TABLE projection.mentions (
    account_id uuid,
    scope_id uuid,
    item_id uuid,
    audience uuid,
    type smallint NOT NULL,
    certain boolean NOT NULL,  -- else it may owe its capital to opening a sentence
    name text COLLATE "C",
    PRIMARY KEY (scope_id, name, item_id, audience, account_id) INCLUDE (type)
);
CREATE INDEX mentions_of_item ON projection.mentions (item_id);
CALL ledger.protect('projection.mentions', 'rebuildable');

-- `name` stands for `alias`, or for a Peer.
CREATE TABLE projection.aliases (
    account_id uuid,
    scope_id uuid NOT NULL,
    item_id uuid NOT NULL,
    peer_id uuid,
    type smallint NOT NULL,
    name text COLLATE "C" NOT NULL,
    alias text
);
CREATE INDEX aliases_by_name ON projection.aliases (scope_id, name);
CREATE INDEX aliases_of_item ON projection.aliases (item_id);
CALL ledger.protect('projection.aliases', 'rebuildable');

-- A card is a list of statements' ids. Their words and states are read when it is.
CREATE TABLE projection.card_entries (
    account_id uuid,
    scope_id uuid,
    card uuid,  -- a Peer's id, a session's, or the nil id for the scope's own card
    item_id uuid,
    rank bigint,
    PRIMARY KEY (scope_id, card, rank, item_id, account_id)
);
CREATE INDEX card_entries_of_item ON projection.card_entries (item_id);
CALL ledger.protect('projection.card_entries', 'rebuildable');

GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA projection TO memhouse_projection;

CREATE VIEW projection.published_cursors AS SELECT scope_id, feed, index, seq FROM projection.cursors;
GRANT SELECT ON projection.published_cursors TO memhouse_admin;
