-- Gives the hash that a statement shares with its duplicates its usual name.
-- Archives still call the field `gist`.
ALTER TABLE governance.knowledge RENAME gist TO dedup_key;
ALTER INDEX governance.knowledge_by_gist RENAME TO knowledge_by_dedup_key;
