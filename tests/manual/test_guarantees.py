"""The page of guarantees names only tests that exist."""

import re

from tests.support.manual import DOCS, ROOT

TEST = re.compile(r"\[`(test_\w+)`\]\(\.\./\.\./(tests/[\w/]+\.py)\)")


def test_each_guarantee_has_a_test():
    page = (DOCS / "reference" / "guarantees.md").read_text()
    rows = re.findall(r"^\| (?!Guarantee ).*", page, re.MULTILINE)

    assert rows
    assert [row for row in rows if not TEST.search(row)] == []
    for name, path in TEST.findall(page):
        assert f"def {name}(" in (ROOT / path).read_text()
