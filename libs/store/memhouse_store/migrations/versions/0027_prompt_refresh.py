"""Indexing without delay. The SQL in the folder 0027 runs in order."""

from memhouse_store.schema import run_folder

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    run_folder(revision)
