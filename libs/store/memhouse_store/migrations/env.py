"""Alembic's entry point. `memhouse_store.schema.migrate` supplies the connection, and its lock."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], transaction_per_migration=True
)
context.run_migrations()
