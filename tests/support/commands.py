"""Runs the `memhouse` command as a user would, in a process of its own."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp

from tests.support.client import Client
from tests.support.waiting import eventually

MEMHOUSE = (sys.executable, "-m", "memhouse_cli")


@dataclass
class Ended:
    code: int
    out: str
    err: str


def environment(settings):
    return os.environ | {f"MEMHOUSE_{name.upper()}": str(value) for name, value in settings.items()}


async def run(*command, cwd=None, env=None, typed=""):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe
    )
    out, err = await process.communicate(typed.encode())
    return Ended(process.returncode, out.decode(), err.decode())


async def memhouse(*arguments, typed="", **settings):
    return await run(*MEMHOUSE, *arguments, env=environment(settings), typed=typed)


@asynccontextmanager
async def started(log, ready, *arguments, release=None, **settings):
    """Yield the process once it has printed `ready`. All of its output goes to `log`.

    With a `release`, it is that release's command.
    """
    program = (release.program,) if release else MEMHOUSE
    variables = (release.environment if release else environment)(settings)
    with log.open("wb") as output:
        process = await asyncio.create_subprocess_exec(
            *program, *arguments, env=variables, stdout=output, stderr=output
        )
    try:
        await eventually(lambda: ready in log.read_text() or process.returncode is not None, 240)
        assert process.returncode is None, log.read_text()
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


@asynccontextmanager
async def up(folder, release=None, **settings):
    """Yield the process, and a client for its first Account."""
    arguments = ("up", "--data-dir", str(folder / "data"), "--port", "0")
    async with (
        started(folder / "up.log", "is ready", *arguments, release=release, **settings) as process,
        aiohttp.ClientSession() as http,
    ):
        found = client_file(folder)
        yield process, Client(http, found["url"], found["api_key"], found["admin_key"])


def client_file(folder):
    return json.loads((folder / "data" / "client.json").read_text())
