"""The first schema. Its SQL is in the folder 0001, and runs in the order of the files' names."""

from pathlib import Path

from memhouse_store.schema import run_script

revision = "0001"
down_revision = None


def upgrade() -> None:
    for script in sorted(Path(__file__).with_name(revision).glob("*.sql")):
        run_script(script.read_text(encoding="utf-8"))
