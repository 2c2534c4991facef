"""Tags and metadata. The SQL in the folder 0005 runs in order."""

from memhouse_store.schema import run_folder

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    run_folder(revision)
