"""A migration that has been released never changes, since databases have already run it."""

from pathlib import Path

import pytest

from tests.support.manual import ROOT
from tests.upgrade.releases import RELEASES, git

VERSIONS = "libs/store/memhouse_store/migrations/versions"


@pytest.mark.parametrize("commit", RELEASES)
def test_released_migrations_are_byte_identical(commit):
    released = git("ls-tree", "-r", "--name-only", commit, VERSIONS).decode().splitlines()
    folders = {Path(name).parent for name in released if name.endswith(".sql")}
    # A revision runs every script in its folder, so adding one changes it too.
    scripts = {str(p.relative_to(ROOT)) for f in folders for p in (ROOT / f).glob("*.sql")}

    assert released
    assert scripts - {*released} == set()
    assert [n for n in released if (ROOT / n).read_bytes() != git("show", f"{commit}:{n}")] == []
