"""Metering model calls and committing facts. The SQL in the folder 0029 runs in order."""

from memhouse_store.schema import run_folder

revision = "0029"
down_revision = "0028"


def upgrade() -> None:
    run_folder(revision)
