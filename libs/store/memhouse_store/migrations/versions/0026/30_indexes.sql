-- These tables need no key: whoever writes an item's entries holds its scope's lock, and deletes
-- the old ones first. Their keys were as large as their rows.

ALTER TABLE projection.recall_documents DROP CONSTRAINT recall_documents_pkey;
CREATE INDEX recall_of_item ON projection.recall_documents (item_id);
-- With the audience, a search by date does not read what a scope's other readers said in a period.
DROP INDEX projection.recall_by_time, projection.recall_by_date;
CREATE INDEX recall_by_time ON projection.recall_documents (scope_id, audience, said_at);
CREATE INDEX recall_by_date ON projection.recall_documents (scope_id, audience, about_from)
    WHERE about_from IS NOT NULL;

ALTER TABLE projection.mentions DROP CONSTRAINT mentions_pkey;
CREATE INDEX mentions_by_name ON projection.mentions (scope_id, name, audience);

ALTER TABLE projection.card_entries DROP CONSTRAINT card_entries_pkey;
CREATE INDEX card_entries_by_rank ON projection.card_entries (scope_id, card, rank, item_id);

-- The vectors of one write share a serial, so their writer draws it.
GRANT USAGE ON SEQUENCE projection.vectors_serial_seq TO memhouse_projection;
