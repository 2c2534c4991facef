"""Lets an uploader search a first version early, and finds the upload that a date came from.

The SQL commits before the index is built, so all of it can run again after an interruption.
"""

from memhouse_store.concurrent_index import create_index_concurrently
from memhouse_store.schema import run_folder

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    run_folder(revision)
    create_index_concurrently(
        "versions_of_date", "ingest.versions", "(occurred_at, created_at, account_id)"
    )
