"""Makes py-rattler importable, which downloads from conda-forge.

It takes 90 MB, and is needed only during a download. So unless it is installed, it is fetched from
the user's package index into a temporary folder, which is deleted once it has been imported.
"""

import importlib
import shutil
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

REQUIREMENT = "py-rattler==0.30.0"  # as in requirements.lock
MODULE = "rattler.package_streaming"  # importing it imports the whole package
PIP_INSTALL = ("-P", "-m", "pip", "install", "--no-input", "--no-user", "--no-compile")
INSTALL_OPTIONS = (  # uv takes these too
    "--quiet",
    "--no-deps",
    "--no-cache-dir",
    "--only-binary=:all:",
    "--disable-pip-version-check",
)

_importing = threading.Lock()


def import_client(scratch: Path) -> None:
    """It blocks. `scratch` is a folder from which a library may be loaded, unlike some /tmp."""
    with _importing:
        if find_spec(MODULE.partition(".")[0]):
            importlib.import_module(MODULE)
            return
        scratch.mkdir(parents=True, exist_ok=True)
        # On NFS, a library that is loaded cannot be deleted until its process ends.
        with TemporaryDirectory("", "conda-client-", scratch, ignore_cleanup_errors=True) as folder:
            sys.path.append(target := _fetch(Path(folder)))
            try:
                importlib.import_module(MODULE)
            finally:
                sys.path.remove(target)


def _fetch(folder: Path) -> str:
    target = str(folder / "packages")
    options = [*INSTALL_OPTIONS, "--target", target, REQUIREMENT]
    if find_spec("pip"):
        _run([sys.executable, *PIP_INSTALL, *options])
    elif uv := shutil.which("uv"):  # its environments have no pip, and its indexes are its own
        # In this folder, so that no project in the current one chooses the index.
        _run([uv, "pip", "install", "--python", sys.executable, *options], folder)
    else:
        _run([sys.executable, "-P", "-m", "venv", str(folder / "venv")])
        _run([str(folder / "venv" / "bin" / "python"), *PIP_INSTALL, *options])
    return target


def _run(command: list[str], cwd: Path | None = None) -> None:
    # Its output is not repeated, as it can quote an index's URL with its password.
    if subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True).returncode:
        raise ImportError(f"no package index gave the conda client: install {REQUIREMENT}")
