"""Keeps secrets out of the early search. The SQL in the folder 0022 runs in order."""

from memhouse_store.schema import run_folder

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    run_folder(revision)
