"""Private by default. Its SQL is in the folder 0002, and runs in the order of the files' names."""

from memhouse_store.schema import run_folder

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    run_folder(revision)
