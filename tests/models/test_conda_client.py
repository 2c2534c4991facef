"""Fetching the conda client for a download, from a package index in a local folder."""

import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from memhouse_models import conda_client

ROOT = Path(__file__).parents[2]


@pytest.fixture
def index(tmp_path, monkeypatch):
    (folder := tmp_path / "index").mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.setattr(conda_client, "REQUIREMENT", "stand-in==1")
    monkeypatch.setattr(conda_client, "MODULE", "stand_in")
    yield folder
    sys.modules.pop("stand_in", None)


def test_it_is_fetched_once_and_leaves_nothing_on_disk(index, tmp_path):
    with zipfile.ZipFile(wheel := index / "stand_in-1-py3-none-any.whl", "w") as files:
        files.writestr("stand_in.py", "answer = 42")
        about = "Metadata-Version: 2.1\nName: stand-in\nVersion: 1\n"
        files.writestr("stand_in-1.dist-info/METADATA", about)
        files.writestr("stand_in-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        files.writestr("stand_in-1.dist-info/RECORD", "")

    conda_client.import_client(tmp_path / "cache")
    wheel.unlink()
    conda_client.import_client(tmp_path / "cache")

    assert sys.modules["stand_in"].answer == 42
    assert [*(tmp_path / "cache").iterdir()] == []


def test_if_it_cannot_be_had_the_error_says_what_to_install(index, tmp_path):
    with pytest.raises(ImportError, match="install stand-in==1"):
        conda_client.import_client(tmp_path / "cache")


def test_the_version_that_is_fetched_is_the_one_that_is_tested():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]

    assert conda_client.REQUIREMENT in (ROOT / "requirements.lock").read_text().split()
    assert extras["conda"] == [conda_client.REQUIREMENT]
