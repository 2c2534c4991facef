"""Runs the `git` program apart from the server's own Git settings, hooks and credentials."""

import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryFile

from memhouse_blobs.store import PIECE_BYTES
from memhouse_document.connectors.source import SourceError

TIMEOUT_SECONDS = 600
WATCH_SECONDS = 0.1
MAX_CLONE_BYTES = 2 * 2**30
MAX_OUTPUT_BYTES = 256 * 2**20  # a small repository can list one tree a billion times
SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "fetch.recurseSubmodules": "false",
    "log.follow": "false",
    "log.mailmap": "false",
    "log.showSignature": "false",
    "http.followRedirects": "false",  # a redirect could lead to a host that is not allowed
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
}
DENIED = re.compile(rb"Authentication failed|could not read Username|error: 40[13]|Permission den")
MISSING = re.compile(rb"not found|not a git repository|Needed a single revision|error: 30\d")


class Git:
    """Runs commands one at a time. `protocol` is the only one that they may use."""

    def __init__(self, protocol: str = "none", settings: Mapping[str, str] | None = None) -> None:
        self.clone: Path | None = None  # the folder that commands download to, if any
        self._running: subprocess.Popen[bytes] | None = None
        self._stopped = False
        everything = SETTINGS | dict(settings or {})
        # Settings go in the environment, as any user can read a command line, and one is a token.
        self._environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": os.devnull,
            "LC_ALL": "C",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_ALLOW_PROTOCOL": protocol,
            "GIT_CONFIG_COUNT": str(len(everything)),
        }
        for index, (key, value) in enumerate(everything.items()):
            self._environment |= {
                f"GIT_CONFIG_KEY_{index}": key,
                f"GIT_CONFIG_VALUE_{index}": value,
            }

    def output(self, *arguments: str) -> bytes:
        output = bytearray()
        with closing(self.stream(*arguments)) as pieces:
            for piece in pieces:
                output += piece
                if len(output) > MAX_OUTPUT_BYTES:
                    raise SourceError("source_too_large")
        if self._is_clone_too_large():
            raise SourceError("source_too_large")
        return bytes(output)

    def stream(self, *arguments: str) -> Generator[bytes, None, None]:
        """Git's own messages name paths and addresses, so an error carries none of them."""
        if self._stopped:
            raise InterruptedError
        with (
            TemporaryFile() as messages,
            subprocess.Popen(
                ["git", *arguments],
                env=self._environment,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=messages,
                start_new_session=True,
            ) as process,
        ):
            assert process.stdout
            self._running = process
            ended = threading.Event()
            threading.Thread(target=self._watch, args=[process, ended]).start()
            try:
                while piece := process.stdout.read(PIECE_BYTES):
                    yield piece
                if process.wait():
                    if self._is_clone_too_large():
                        raise SourceError("source_too_large")
                    messages.seek(0)
                    raise _error_of(messages.read(2**16))
            finally:
                ended.set()
                _kill(process)

    def _watch(self, process: subprocess.Popen[bytes], ended: threading.Event) -> None:
        """Git has no limit of its own on a command's time, or on what a fetch writes."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not ended.wait(WATCH_SECONDS):
            if time.monotonic() > deadline or self._is_clone_too_large():
                _kill(process)
                return

    def _is_clone_too_large(self) -> bool:
        size = 0
        for folder, _, names in os.walk(self.clone) if self.clone else ():
            for name in names:
                with suppress(FileNotFoundError):  # Git has just renamed it
                    size += Path(folder, name).stat().st_size
        return size > MAX_CLONE_BYTES

    def stop(self) -> None:
        self._stopped = True
        if self._running:
            _kill(self._running)


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # the group, for Git's transport helpers


def _error_of(messages: bytes) -> OSError:
    if DENIED.search(messages):
        return PermissionError()
    return FileNotFoundError() if MISSING.search(messages) else OSError()
