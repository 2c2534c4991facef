"""Alembic's entry point. `memhouse_store.schema.migrate` supplies the connection."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
