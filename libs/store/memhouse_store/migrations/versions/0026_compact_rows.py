"""Smaller rows and indexes. The SQL in the folder 0026 runs in order."""

from memhouse_store.schema import run_folder

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    run_folder(revision)
