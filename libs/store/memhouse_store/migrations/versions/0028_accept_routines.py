"""Accepting messages and claiming jobs. The SQL in the folder 0028 runs in order."""

from memhouse_store.schema import run_folder

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    run_folder(revision)
