"""Clearer column names, and explicit change feeds. The SQL in the folder 0004 runs in order."""

from memhouse_store.schema import run_folder

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    run_folder(revision)
