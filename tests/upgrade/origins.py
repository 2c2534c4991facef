"""Fills a data folder with a release, and opens what it left with today's code."""

import json
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from filelock import AsyncFileLock

from tests.support.archives import exported, imported, unpacked
from tests.support.client import Client
from tests.support.commands import run
from tests.support.model import ScriptedModel
from tests.upgrade import history
from tests.upgrade.releases import Release
from tests.upgrade.stack import Stack, running_up

# The release's data folder; its archive; and an archive that today's code made of that folder.
ORIGINS = ("folder", "archive", "second_archive")


@dataclass(frozen=True)
class Filled:
    """What a release left. Nothing runs on it: each start gets a copy."""

    release: Release
    folder: Path

    @property
    def notes(self):
        return json.loads((self.folder / "notes.json").read_text())

    @property
    def archive(self):
        return (self.folder / "account.zip").read_bytes()

    @property
    def files(self):
        return unpacked(self.archive)


@dataclass(frozen=True)
class Upgraded:
    filled: Filled
    stack: Stack
    model: ScriptedModel
    agent: Client  # with the Account's member key and admin key

    @property
    def notes(self):
        return self.filled.notes

    def with_key(self, name):
        return replace(self.agent, key=self.notes["keys"][name])


async def fill_once(release, parent):
    """The test processes of one run share `parent`, and the first to come fills it."""
    filled = Filled(release, parent / f"filled-{release.commit}")
    async with AsyncFileLock(parent / f"filled-{release.commit}.lock"):
        if not (filled.folder / "notes.json").exists():
            assert not filled.folder.exists(), "Filling failed in another test process."
            await _fill(release, filled.folder)
    return filled


async def _fill(release, folder):
    async with (
        ScriptedModel() as model,
        running_up(folder, model.settings | {"drain_seconds": 0.1}, release) as stack,
    ):
        account = history.History(release, stack, model)
        for step in history.STEPS:
            await step(account)
        ended = await release.memhouse("export", folder / "account.zip", data_dir=stack.data_dir)
        assert ended.code == 0, ended.err
        (chain,) = (await account.ada.call("POST", "audit/verify"))["chains"]
    (folder / "notes.json").write_text(json.dumps(account.notes | {"chain": chain}))


@asynccontextmanager
async def opened(filled, origin, folder, allowed_hosts=(), **settings):
    """Yield today's `memhouse up` with the release's Account in it, once its lanes are idle."""
    async with AsyncExitStack() as exits:
        model = await exits.enter_async_context(ScriptedModel())
        history.script_queued_work(model)
        hosts = ",".join([urlsplit(model.url).netloc, *allowed_hosts])
        settings |= model.settings | {"allowed_hosts": hosts}
        archive = filled.archive
        if origin != "archive":
            copied = await run("cp", "-a", filled.folder / "data", folder / "data")
            assert copied.code == 0, copied.err
        if origin == "second_archive":
            async with running_up(folder, settings) as first:
                await first.settle()
                archive = await exported(first.first_account)
            folder /= "elsewhere"
        stack = await exits.enter_async_context(running_up(folder, settings))
        agent = stack.first_account if origin == "folder" else await imported(stack, archive)
        await stack.settle()
        yield Upgraded(filled, stack, model, agent)
