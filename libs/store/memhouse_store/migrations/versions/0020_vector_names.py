"""Names for pgvector's type and distance, whichever schema it is in."""

from memhouse_store.schema import run_folder

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    run_folder(revision)
