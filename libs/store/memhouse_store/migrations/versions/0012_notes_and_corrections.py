"""Notes, corrections and forgetting by id. The SQL in the folder 0012 runs in order."""

from memhouse_store.schema import run_folder

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    run_folder(revision)
