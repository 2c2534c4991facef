"""memhouse-client as an application installs it: alone, and beside the server's distribution."""

import os
import re
import shutil
import sys
import sysconfig
import tomllib
from unittest.mock import ANY

import pytest
from uv import find_uv_bin

from tests.support.commands import run
from tests.support.manual import ROOT

SOURCE = ROOT / "libs" / "api"
WHERE = "import memhouse; from memhouse import Client; print(memhouse.__file__)"
APPLICATION = """
import sys
from memhouse import Client, errors
from memhouse.integrations import claude_code

memory = Client(sys.argv[1], sys.argv[2], peer_key="orla", peer_name="Orla")
memory.wait(memory.add("I keep bees.", session_id="s"))
print([each.statement for each in memory.knowledge()])
print(memory.download_document(memory.add_document(b"Notes.", key="a.txt").document_id))
try:
    Client("grpc://" + sys.argv[3], sys.argv[2])
except errors.InvalidArgument as error:
    print(error)
"""


async def output(*command, cwd=None, python_path=()):
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, python_path))}
    ended = await run(*command, cwd=cwd, env=env)
    assert ended.code == 0, ended.out + ended.err
    return ended.out.strip()


async def uv_pip(verb, python, *arguments):
    return await output(find_uv_bin(), "pip", verb, "--python", python, *arguments)


async def wheel_of(project, folder):
    build = (sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}")
    await output(*build, cwd=project)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
async def wheel(tmp_path_factory):
    return await wheel_of(SOURCE, tmp_path_factory.mktemp("client"))


@pytest.fixture
async def python(wheel, tmp_path):
    """A fresh virtual environment's, with the wheel and the oldest dependencies that it allows."""
    locked = (ROOT / "requirements.lock").read_text()
    others = tmp_path / "constraints.txt"
    others.write_text(re.sub(r"(?m)^(httpx2|httpcore2|platformdirs)==.*", "", locked))
    oldest = ("--resolution=lowest-direct", "--constraint", others, "-r", SOURCE / "pyproject.toml")
    await output(find_uv_bin(), "venv", "--python", sys.executable, tmp_path / "venv")
    await uv_pip("install", tmp_path / "venv/bin/python", *oldest, wheel)
    return tmp_path / "venv/bin/python"


async def test_it_is_small_and_works_without_grpc_or_protobuf(python, site, account, model):
    files = [path for path in python.parents[1].rglob("*") if not path.is_symlink()]
    assert sum(path.stat().st_size for path in files) < 15e6  # bytecode about doubles it
    assert not {"grpc", "google"} & {path.name for path in files}
    model.claims("I keep bees.", "Orla keeps bees.")

    printed = await output(
        python, "-c", APPLICATION, site.url, account.key, site.addresses["ingest"]
    )

    facts, downloaded, refusal = printed.splitlines()
    assert (facts, downloaded) == ("['Orla keeps bees.']", "b'Notes.'")
    assert "with [grpc]" in refusal


async def test_it_installs_from_a_git_url_into_a_plain_folder(tmp_path):
    clone, target = tmp_path / "clone", tmp_path / "target"
    shutil.copytree(SOURCE, clone / "libs/api", ignore=shutil.ignore_patterns("__pycache__"))
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")
    for arguments in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "--message=Client")):
        await output(*git, *arguments, cwd=clone)
    url = f"memhouse-client @ git+{clone.as_uri()}#subdirectory=libs/api"

    await uv_pip(
        "install", sys.executable, "--target", target, "-c", ROOT / "requirements.lock", url
    )

    # Without `site`, as in a serverless function, no .pth file is read.
    found = await output(sys.executable, "-S", "-c", WHERE, python_path=[target])
    assert found == str(target / "_memhouse_client/memhouse/__init__.py")
    # A server further down the path, such as an editable one, still gets its own package.
    found = await output(sys.executable, "-c", WHERE, python_path=[target])
    assert found == str(SOURCE / "memhouse/__init__.py")


async def test_either_distribution_can_be_added_or_removed(python, wheel, tmp_path):
    server = await wheel_of(ROOT, tmp_path / "server")
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))  # of the server

    for step, package in [
        (("install", "--no-deps", server), "memhouse"),
        (("uninstall", "memhouse-client"), "memhouse"),
        (("install", wheel), "memhouse"),
        (("uninstall", "memhouse"), "_memhouse_client/memhouse"),
    ]:
        await uv_pip(step[0], python, *step[1:])
        assert await output(python, "-c", WHERE) == str(packages / package / "__init__.py")


async def test_a_type_checker_finds_its_types(python, tmp_path):
    (tmp_path / "agent.py").write_text("""
from typing import assert_type
from memhouse import Client, answers

assert_type(Client().statement("id"), answers.Knowledge)
""")
    mypy = (sys.executable, "-m", "mypy", "--strict", f"--python-executable={python}")
    assert "Success" in await output(*mypy, "agent.py", cwd=tmp_path)


def test_the_two_distributions_agree():
    client, server = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (SOURCE, ROOT)
    )
    extras = dict(client["optional-dependencies"])
    assert client["version"] == server["version"]
    assert set(extras.pop("grpc")) <= set(server["dependencies"])
    assert extras | {"conda": ANY} == server["optional-dependencies"]
    assert client.get("scripts", {}).items() <= server["scripts"].items()
