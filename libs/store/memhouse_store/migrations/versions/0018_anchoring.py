"""Offsets that outlive a parser. The SQL in the folder 0018 runs in order."""

from memhouse_store.schema import run_folder

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    run_folder(revision)
