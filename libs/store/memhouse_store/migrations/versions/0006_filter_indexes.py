"""Indexes that let a filter read one reader's rows, and not a whole scope's. Built concurrently."""

from memhouse_store.concurrent_index import create_index_concurrently

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    create_index_concurrently(
        "messages_with_shared_tags",
        "ingest.messages",
        "(scope_id) WHERE shared AND (tags IS NOT NULL OR metadata IS NOT NULL)",
    )
    create_index_concurrently("documents_of_owner", "ingest.documents", "(owner_id, scope_id)")
    create_index_concurrently(
        "knowledge_promoted",
        "governance.knowledge",
        "(scope_id) WHERE owner_id IS NOT NULL AND target <> 'peer'",
    )
