"""A server that this process runs, and that stops when this process ends, however it ends."""

import asyncio
import logging
import os
import random
import socket
import subprocess
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from memhouse_deploy.failures import CommandFailed
from memhouse_models.downloads import DownloadError
from memhouse_rpc.disk_guard import MIB, DiskSpace

log = logging.getLogger(__name__)

START_SECONDS = 300  # recovery after a crash can be long
STOP_SECONDS = 30
CHECK_SECONDS = 5
RETRY_SECONDS = 2
MIN_START_BYTES = 20 * MIB  # a segment of PostgreSQL's write-ahead log, and a little more

# The server takes over the shell's process id, and a watcher interrupts it when stdin closes.
TETHER = 'exec 3<&0; ( (read _ <&3; kill -INT $$) & ); exec "$@" </dev/null 3<&-'


# Below the ports that outgoing connections take, so a server that restarts finds its own free.
_untried_ports = iter(random.sample(range(10_000, 32_768), 2000))


def free_port() -> int:
    for port in _untried_ports:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise CommandFailed("No port of 127.0.0.1 is free.")


async def accepts(port: int) -> bool:
    try:
        _, writer = await asyncio.open_connection("127.0.0.1", port)
    except OSError:
        return False
    writer.close()
    return True


def last_line(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()]
    fatal = [line for line in lines[-8:] if any(w in line for w in ("FATAL", "FTL", "error"))]
    return (fatal or lines or ["no output"])[-1].strip().rstrip(".")


def require_room_to_start(folder: Path) -> None:
    """Call it after a failure: on a full disk, a server cannot even log why it failed."""
    if (free := DiskSpace.of(folder).free) < MIN_START_BYTES:
        raise CommandFailed(
            f"The disk of {folder} is full ({free // MIB} MiB free): make room on it."
        ) from None


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@dataclass
class Child:
    """A server process: how to start it, and how to tell that it answers."""

    title: str
    command: Sequence[str]
    folder: Path  # its working directory
    answers: Callable[[], Awaitable[bool]]
    identity: Mapping[str, Any] = field(default_factory=dict)  # Popen's user and groups
    stale_files: Sequence[str] = ()
    install: Callable[[], Awaitable[object]] | None = None  # puts a deleted program back
    is_broken: Callable[[], Awaitable[bool]] | None = None  # in a way that only a restart cures
    process: subprocess.Popen[bytes] | None = None

    @property
    def log_file(self) -> Path:
        return self.folder.with_suffix(".log")

    async def start(self) -> None:
        await self._outlast_leftovers()
        with self.log_file.open("ab") as output:
            logged_before = output.tell()
            self.process = subprocess.Popen(  # noqa: ASYNC220 (uvloop's cannot change user)
                ["/bin/sh", "-c", TETHER, "sh", *self.command],
                cwd=self.folder,
                env={"PATH": "/usr/bin:/bin"},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C must not reach it before the services have drained
                **self.identity,
            )
        for _ in range(START_SECONDS * 50):
            if await self.answers():
                return
            if self.process.poll() is not None:
                break
            await asyncio.sleep(0.02)
        require_room_to_start(self.folder)
        cause = last_line(self.log_file.read_bytes()[logged_before:].decode(errors="replace"))
        raise CommandFailed(f"{self.title} did not start: {cause}.")

    async def _outlast_leftovers(self) -> None:
        """After a kill -9, the last run's server may still be stopping."""
        place = [Path(self.command[0]).name, str(self.folder)]
        left = [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if [process.info["name"], process.info["cwd"]] == place
        ]
        for _ in range(STOP_SECONDS * 20):
            if not any(map(_is_alive, left)):
                for name in self.stale_files:
                    (self.folder / name).unlink(missing_ok=True)
                return
            await asyncio.sleep(0.05)
        raise CommandFailed(
            f"{self.title} still runs in {self.folder}: stop process {left[0].pid}."
        )

    async def keep_alive(self) -> None:
        """Restart it whenever it needs that, for as many tries as it takes."""
        while True:
            trouble = await self._wait_for_trouble()
            log.warning(
                "%s %s, and starts again. Its log is %s", self.title, trouble, self.log_file
            )
            last_logged = None
            while cause := await self._restart():
                if cause != last_logged:
                    log.warning("%s is tried until it starts. %s", self.title, last_logged := cause)
                await asyncio.sleep(RETRY_SECONDS)

    async def _wait_for_trouble(self) -> str:
        while True:
            for _ in range(CHECK_SECONDS * 2):
                await asyncio.sleep(0.5)
                if self.process is None or self.process.poll() is not None:
                    return "stopped"
                if not os.access(self.command[0], os.X_OK):
                    return "has lost its program"
            if self.is_broken and await self.is_broken():
                return "may have failed to write"

    async def _restart(self) -> str | None:
        """Return why it failed, if it did."""
        try:
            if self.install:
                await self.install()
            await self.stop()
            await self.start()
        except (CommandFailed, DownloadError, OSError) as failure:
            return str(failure)
        return None

    async def stop(self) -> None:
        if self.process and self.process.stdin:
            self.process.stdin.close()
            try:
                await asyncio.to_thread(self.process.wait, STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
