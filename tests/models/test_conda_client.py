"""Fetching the conda client for a download, from a package index in a local folder."""

import errno
import os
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


@pytest.fixture
def wheel(index):
    with zipfile.ZipFile(wheel := index / "stand_in-1-py3-none-any.whl", "w") as files:
        files.writestr("stand_in.py", "answer = 42")
        about = "Metadata-Version: 2.1\nName: stand-in\nVersion: 1\n"
        files.writestr("stand_in-1.dist-info/METADATA", about)
        files.writestr("stand_in-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        files.writestr("stand_in-1.dist-info/RECORD", "")
    return wheel


@pytest.fixture
def no_pip(monkeypatch):
    find_spec = conda_client.find_spec
    monkeypatch.setattr(conda_client, "find_spec", lambda name: name != "pip" and find_spec(name))


def test_it_is_fetched_once_and_leaves_nothing_on_disk(wheel, tmp_path):
    conda_client.import_client(tmp_path / "cache")
    wheel.unlink()
    conda_client.import_client(tmp_path / "cache")

    assert sys.modules["stand_in"].answer == 42
    assert [*(tmp_path / "cache").iterdir()] == []


def test_without_pip_it_comes_from_the_index_that_uv_knows(wheel, no_pip, tmp_path, monkeypatch):
    monkeypatch.delenv("PIP_FIND_LINKS")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_FIND_LINKS", str(wheel.parent))

    conda_client.import_client(tmp_path / "cache")

    assert sys.modules["stand_in"].answer == 42


def test_a_library_that_cannot_be_deleted_while_loaded_is_no_failure(wheel, tmp_path, monkeypatch):
    """As on NFS."""
    unlink = os.unlink

    def unlink_unless_loaded(path, **options):
        if str(path).endswith("stand_in.py"):
            raise OSError(errno.EBUSY, "Device or resource busy")
        unlink(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", unlink_unless_loaded)
        conda_client.import_client(tmp_path / "cache")

    assert sys.modules["stand_in"].answer == 42


def test_if_it_cannot_be_had_the_error_says_what_to_install(index, tmp_path):
    with pytest.raises(ImportError, match="install stand-in==1"):
        conda_client.import_client(tmp_path / "cache")


def test_the_version_that_is_fetched_is_the_one_that_is_tested():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]

    assert conda_client.REQUIREMENT in (ROOT / "requirements.lock").read_text().split()
    assert extras["conda"] == [conda_client.REQUIREMENT]
