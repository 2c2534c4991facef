"""Documents inside other documents, and restored versions.

The SQL commits before the index is built, so all of it can run again after an interruption.
"""

from memhouse_store.concurrent_index import create_index_concurrently
from memhouse_store.schema import run_folder

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    run_folder(revision)
    create_index_concurrently(
        "documents_in_container", "ingest.documents", "(container_id) WHERE container_id NOTNULL"
    )
