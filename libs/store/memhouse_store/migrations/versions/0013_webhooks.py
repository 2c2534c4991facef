"""Webhooks and their deliveries. The SQL in the folder 0013 runs in order."""

from memhouse_store.schema import run_folder

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    run_folder(revision)
