"""The marks of OCR, and unread pages. The SQL in the folder 0014 runs in order."""

from memhouse_store.schema import run_folder

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    run_folder(revision)
