"""Lists of chunks, failed runs' sources and erasures' references. The SQL is in the folder 0019."""

from memhouse_store.schema import run_folder

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    run_folder(revision)
