"""Lets a replica be compared with its primary, and keeps two indexes' lookups to one Account.

The SQL commits before the indexes are built, so all of it can run again after an interruption.
"""

from memhouse_store.concurrent_index import create_index_concurrently, drop_index_concurrently
from memhouse_store.schema import run_script

revision = "0021"
down_revision = "0020"

SQL = """
    SET LOCAL ROLE memhouse_owner;
    CREATE OR REPLACE VIEW ledger.audit_hashes AS SELECT seq, hash FROM ledger.audit_entries;
    GRANT SELECT ON ledger.audit_hashes TO memhouse_projection;
    ALTER TABLE projection.aliases ALTER account_id SET NOT NULL;
    RESET ROLE;
"""
# The Account comes last. Every query has a condition on it, so an index that led with it would seem
# to fit them all, and a generic plan could scan the whole Account for one row.
INDEXES = [
    ("ingest.peers_by_first_name", "peers_with_first_name", "ingest.peers", "first_name"),
    ("ingest.peers_by_last_name", "peers_with_last_name", "ingest.peers", "last_name"),
]


def upgrade() -> None:
    run_script(SQL)
    for old, name, table, columns in INDEXES:
        create_index_concurrently(name, table, f"({columns}, account_id)")
        drop_index_concurrently(old)
