"""The releases that protos/released.txt names, each installed with its own locked requirements."""

import hashlib
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from uv import find_uv_bin

from memhouse_models.downloads import cached
from tests.support.commands import environment, run
from tests.support.manual import ROOT

RELEASES = (ROOT / "protos" / "released.txt").read_text().split()


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


@dataclass(frozen=True)
class Release:
    commit: str
    folder: Path

    @property
    def source(self):
        return self.folder / "source"

    @property
    def python(self):
        return self.folder / "venv" / "bin" / "python"

    @property
    def program(self):
        return self.python.with_name("memhouse")

    def environment(self, settings):
        """Today's code stays off its path, and its modules are compiled once, on first use."""
        unwanted = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
        return {name: v for name, v in environment(settings).items() if name not in unwanted}

    async def memhouse(self, *arguments, typed="", **settings):
        return await run(self.program, *arguments, env=self.environment(settings), typed=typed)


async def installed(commit):
    """It is kept in the product's cache folder, and installed once however many processes ask."""

    async def install(folder):
        release, uv = Release(commit, folder), find_uv_bin()
        release.source.mkdir()
        git("archive", f"--output={folder / 'source.tar'}", commit)
        pip_install = (uv, "pip", "install", "--quiet", "--python", release.python)
        for command in (
            ("tar", "-xf", folder / "source.tar"),
            (uv, "venv", "--quiet", "--python", sys.executable, folder / "venv"),
            (*pip_install, "--requirement", "requirements.lock"),
            (*pip_install, "--no-deps", "--no-build-isolation", "."),
        ):
            ended = await run(*command, cwd=release.source)
            assert ended.code == 0, ended.err

    # A virtual environment is tied to the interpreter that made it.
    interpreter = hashlib.sha256(os.fsencode(sys.base_prefix + sys.version)).hexdigest()[:8]
    name = f"release-{commit}-{interpreter}"
    return Release(commit, await cached(name, f"the release at {commit}", install))
