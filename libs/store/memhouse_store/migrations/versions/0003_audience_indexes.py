"""Indexes that find one audience's rows. They are built concurrently, outside any transaction."""

from memhouse_store.concurrent_index import create_index_concurrently

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    create_index_concurrently(
        "vectors_by_audience", "projection.vectors", "(audience, scope_id, embedder)"
    )
    create_index_concurrently(
        "knowledge_of_owner",
        "governance.knowledge",
        "(owner_id, scope_id, id) WHERE owner_id IS NOT NULL",
    )
    create_index_concurrently(
        "knowledge_without_owner", "governance.knowledge", "(scope_id, id) WHERE owner_id IS NULL"
    )
