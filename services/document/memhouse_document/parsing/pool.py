"""Runs parsers in processes of their own, within limits on time and memory."""

import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast
from uuid import UUID

import psutil

from memhouse_document.parsing.chunking import Chunk
from memhouse_document.parsing.errors import ParseError
from memhouse_document.parsing.unread import UnreadPage
from memhouse_models.downloads import installed_tesseract
from memhouse_store.connection_guard import refuse_if_connection_held
from memhouse_store.fair_slots import FairSlots

PROCESSES = 2
CEILING_FACTOR = 2  # lower than elsewhere, because each process may take much memory
IDLE_SECONDS = 15  # starting one takes half a second, and keeping one takes 100 MB
WATCH_SECONDS = 0.02


@dataclass(frozen=True, slots=True)
class ParseLimits:
    """The most time and memory that parsing one file may take, and the languages that OCR tries."""

    seconds: float
    memory_bytes: int
    ocr_seconds: float = 1800  # on top of `seconds`
    ocr_languages: tuple[str, ...] = ("eng",)


class Container:
    """A parser's answer that the file is a ZIP file or an email, which is still to be unpacked."""


Finding = Chunk | UnreadPage | Container


class ParserProcess:
    """One child process. worker.py describes what is sent each way."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.input = cast(asyncio.StreamWriter, process.stdin)
        self.output = cast(asyncio.StreamReader, process.stdout)
        self.exceeded_memory = False

    @classmethod
    async def start(cls, module: str = "memhouse_document.parsing.worker") -> "ParserProcess":
        command = (sys.executable, "-P", "-m", module)
        # It parses untrusted files, so it inherits none of this process's secrets.
        environment = {"PYTHONPATH": os.pathsep.join(sys.path)}
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=environment,
            start_new_session=True,
        )
        return cls(process)

    async def watch_memory(self, max_bytes: int) -> None:
        with suppress(psutil.Error):
            watched = psutil.Process(self.process.pid)
            while watched.memory_info().rss <= max_bytes:  # noqa: ASYNC110 (nothing signals growth)
                await asyncio.sleep(WATCH_SECONDS)
            self.exceeded_memory = True
            self.process.kill()

    async def send(self, header: dict[str, object], content: AsyncIterator[bytes]) -> None:
        with suppress(ConnectionError, RuntimeError):  # it has died, and `read_answer` says why
            self.input.write(json.dumps(header).encode() + b"\n")
            async for piece in content:
                self.input.write(piece)
                await self.input.drain()

    async def read_answer(self) -> Finding | str | None:
        """The next finding; or at the end None, or the cause of a failure."""
        found = await self.read_line()
        if found is True:
            return Container()
        if isinstance(found, dict):
            return UnreadPage("", **found)
        return Chunk(*found) if isinstance(found, list) else found

    async def read_line(self) -> Any:
        """The next line of JSON. If the process has died, raise `ParseError` with the cause."""
        if (line := await self.output.readline()).endswith(b"\n"):
            return json.loads(line)
        if await self.process.wait() == -signal.SIGALRM:
            raise ParseError("parse_timeout")
        raise ParseError("oversized" if self.exceeded_memory else "parser_crashed")

    async def stop(self) -> None:
        if self.process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)  # with the OCR program, if it runs one
        self.input.close()
        await self.output.read()
        await self.process.wait()


class ParserPool:
    """Starts parser processes on demand, reuses them, and stops them when they are idle."""

    def __init__(self, limits: ParseLimits) -> None:
        self._limits = limits
        self._slots = FairSlots(PROCESSES, CEILING_FACTOR)
        self._idle: list[ParserProcess] = []
        self._used = False

    def _header(self, name: str, size: int) -> dict[str, object]:
        limits, program = self._limits, installed_tesseract()
        ocr = [program and str(program), "+".join(limits.ocr_languages), limits.ocr_seconds]
        return {"name": name, "size": size, "seconds": limits.seconds, "ocr": ocr}

    async def chunks(
        self, content: AsyncIterator[bytes], size: int, name: str, account_id: UUID | None = None
    ) -> AsyncGenerator[Finding, None]:
        refuse_if_connection_held("A parser call")
        async with self._slots.taken_by(account_id):
            self._idle = [each for each in self._idle if each.process.returncode is None]
            parser = self._idle.pop() if self._idle else await ParserProcess.start()
            watcher = asyncio.create_task(parser.watch_memory(self._limits.memory_bytes))
            try:
                await parser.send(self._header(name, size), content)
                while isinstance(answer := await parser.read_answer(), Finding):
                    yield answer
            except BaseException:
                await parser.stop()
                raise
            finally:
                watcher.cancel()
            self._used = True
            # Memory left over from a large file would count against the next file's limit.
            if size > self._limits.memory_bytes // 1000 or len(self._idle) >= PROCESSES:
                await parser.stop()
            else:
                self._idle.append(parser)
        if answer:
            raise ParseError(answer)

    async def stop_idle(self) -> None:
        """Until cancelled, stop the parsers whenever none has been used for a while."""
        try:
            while True:
                self._used = False
                await asyncio.sleep(IDLE_SECONDS)
                while self._idle and not self._used:
                    await self._idle.pop().stop()
        finally:
            while self._idle:
                await self._idle.pop().stop()
