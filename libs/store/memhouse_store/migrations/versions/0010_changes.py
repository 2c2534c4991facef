"""Replacing and forgetting. The SQL in the folder 0010 runs in order."""

from memhouse_store.schema import run_folder

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    run_folder(revision)
