"""The generated reference pages match the code. If not, run `make docs`."""

import re

import pytest

from cli import generate_docs
from memhouse_deploy.settings import Settings, variable


@pytest.mark.parametrize("path", generate_docs.PAGES, ids=lambda path: path.name)
def test_the_page_is_what_make_docs_writes(path):
    assert path.read_text("utf-8") == generate_docs.PAGES[path](), "Run `make docs`."


def test_every_setting_has_one_row():
    rows = re.findall(r"^\| `(MEMHOUSE_\w+)` \|", generate_docs.settings_page(), re.MULTILINE)

    assert sorted(rows) == sorted(map(variable, Settings.model_fields))
