-- Once a database has a publication of all its tables, as for change capture or an online upgrade,
-- PostgreSQL refuses to update or delete in a table with no primary key, unless it has this.
-- It writes nothing more to the WAL unless `wal_level` is `logical`.
ALTER TABLE projection.aliases REPLICA IDENTITY FULL;
ALTER TABLE projection.card_entries REPLICA IDENTITY FULL;
ALTER TABLE projection.keyword_blocks REPLICA IDENTITY FULL;
ALTER TABLE projection.keyword_segments REPLICA IDENTITY FULL;
ALTER TABLE projection.mentions REPLICA IDENTITY FULL;
ALTER TABLE projection.recall_documents REPLICA IDENTITY FULL;
ALTER TABLE projection.vectors REPLICA IDENTITY FULL;
