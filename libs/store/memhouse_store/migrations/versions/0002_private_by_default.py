"""Private by default. Its SQL is in the folder 0002, and runs in the order of the files' names."""

from pathlib import Path

from memhouse_store.schema import run_script

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for script in sorted(Path(__file__).with_name(revision).glob("*.sql")):
        sql = script.read_text(encoding="utf-8")
        run_script(f"SET LOCAL ROLE memhouse_owner;\n{sql}\nRESET ROLE;")
