"""Makes py-rattler importable, which downloads from conda-forge.

It takes 90 MB, and is needed only during a download. So unless it is installed, pip fetches it from
the user's package index into a temporary folder, which is deleted once it has been imported.
"""

import importlib
import subprocess
import sys
import threading
import venv
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

REQUIREMENT = "py-rattler==0.30.0"  # as in requirements.lock
MODULE = "rattler.package_streaming"  # importing it imports the whole package
PIP_OPTIONS = (
    "--quiet",
    "--no-input",
    "--no-deps",
    "--no-user",
    "--no-compile",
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
        with TemporaryDirectory(prefix="conda-client-", dir=scratch) as folder:
            sys.path.append(target := _fetch(Path(folder)))
            try:
                importlib.import_module(MODULE)
            finally:
                sys.path.remove(target)


def _fetch(folder: Path) -> str:
    python, target = sys.executable, str(folder / "packages")
    if not find_spec("pip"):  # as in an environment that uv has made
        venv.create(folder / "venv", symlinks=True, with_pip=True)
        python = str(folder / "venv" / "bin" / "python")
    command = [python, "-P", "-m", "pip", "install", *PIP_OPTIONS, "--target", target, REQUIREMENT]
    # Its output is not repeated, as it can quote an index's URL with its password.
    if subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode:
        raise ImportError(f"pip could not fetch the conda client: install {REQUIREMENT}")
    return target
