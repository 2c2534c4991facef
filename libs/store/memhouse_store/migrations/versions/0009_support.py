"""Records each statement's support. The SQL in the folder 0009 runs in order."""

from memhouse_store.schema import run_folder

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    run_folder(revision)
