"""Indexes messages as passages. The SQL in the folder 0007 runs in order."""

from memhouse_store.schema import run_folder

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    run_folder(revision)
