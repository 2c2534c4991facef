"""Transactions of one round trip. The SQL in the folder 0025 runs in order."""

from memhouse_store.schema import run_folder

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    run_folder(revision)
