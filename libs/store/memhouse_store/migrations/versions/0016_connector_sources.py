"""Connectors' options, and the state of their files."""

from memhouse_store.schema import run_folder

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    run_folder(revision)
