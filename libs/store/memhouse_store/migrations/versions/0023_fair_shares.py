"""Fair shares of a lane. The SQL in the folder 0023 runs in order."""

from memhouse_store.schema import run_folder

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    run_folder(revision)
