"""Search and context. The SQL in the folder 0030 runs in order."""

from memhouse_store.schema import run_folder

revision = "0030"
down_revision = "0029"


def upgrade() -> None:
    run_folder(revision)
