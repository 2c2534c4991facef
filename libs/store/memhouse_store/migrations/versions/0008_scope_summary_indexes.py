"""Indexes that show at once that a scope has no group, or no tags. Built concurrently."""

from memhouse_store.concurrent_index import create_index_concurrently

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    create_index_concurrently("group_sessions", "ingest.sessions", "(scope_id) WHERE is_group")
    for table in ("messages", "versions"):
        create_index_concurrently(
            f"tagged_{table}",
            f"ingest.{table}",
            "(scope_id) WHERE tags IS NOT NULL OR metadata IS NOT NULL",
        )
