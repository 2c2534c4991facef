"""`export` and `import`."""

import asyncio
import os
import shlex
import sys
from argparse import Namespace
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from tqdm import tqdm

from memhouse.portability.v1 import portability_pb2 as pb
from memhouse.wire.json_codec import request_of, to_json
from memhouse_deploy.commands.indexes import follow_rebuild
from memhouse_deploy.commands.remote import Answer, connected
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from memhouse_deploy.terminal import plain, print_json
from memhouse_rpc.wire_values import enum_word

PIECE_BYTES = 2**20
COUNTED = {"messages": "messages", "documents": "documents", "knowledge": "statements"}


class _Bar:
    """One line on a terminal, for one stage after another."""

    def __init__(self) -> None:
        self.line, self._stage = tqdm(unit="B", unit_scale=True, disable=None, leave=False), ""

    def show(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage:
            self.line.set_description(stage, refresh=False)
            self.line.reset()
        self._stage, self.line.total = stage, total or None
        self.line.update(done - self.line.n)

    def report(self, progress: pb.Progress) -> None:
        self.show(enum_word(pb.Stage, progress.stage).title(), progress.done, progress.total)


@contextmanager
def _whole_or_absent(path: Path) -> Iterator[IO[bytes]]:
    """An earlier file at the path stays until the new one is whole. Only its owner can read it."""
    if path.exists() and not path.is_file():
        raise CommandFailed(f"{plain(str(path))} is not a file. Name one, as in account.zip.")
    path = path.resolve()
    with NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)


@contextmanager
def _using(path: Path, verb: str) -> Iterator[_Bar]:
    try:
        with (bar := _Bar()).line:
            yield bar
    except OSError as error:
        raise CommandFailed(f"Cannot {verb} {plain(str(path))}: {error.strerror}.") from None


def _summary(contents: Answer) -> str:
    counts = ", ".join(f"{contents['counts'][name]:,} {noun}" for name, noun in COUNTED.items())
    account = f"Account {plain(contents['name'])} ({contents['account_id']})"
    return f"{account}: {counts}.\nAudit head: {contents['audit_head']}"


async def export(arguments: Namespace, settings: Settings) -> None:
    async with connected(settings, "admin_key", "portability") as (channels, credential):
        answers = channels.receive(pb.ExportAccountRequest(), pb.ExportAccountResponse, credential)
        with _using(arguments.file, "write") as bar, _whole_or_absent(arguments.file) as file:
            async with aclosing(answers):
                async for answer in answers:
                    if answer.size:
                        size, contents = answer.size, to_json(answer.contents)
                    if answer.file:
                        await asyncio.to_thread(file.write, answer.file)
                        bar.show("Downloading", file.tell(), size)
                    else:
                        bar.report(answer.progress)
    if arguments.json:
        print_json({"size": size, "contents": contents})
    else:
        print(f"Exported {_summary(contents)}")


async def _upload(
    asked: pb.ImportAccountRequest, file: IO[bytes], bar: _Bar
) -> AsyncIterator[pb.ImportAccountRequest]:
    asked.size, sent = os.fstat(file.fileno()).st_size, 0
    yield asked
    while piece := await asyncio.to_thread(file.read, PIECE_BYTES):
        yield pb.ImportAccountRequest(file=piece)
        bar.show("Uploading", sent := sent + len(piece), asked.size)
    yield pb.ImportAccountRequest(end=True)


async def import_(arguments: Namespace, settings: Settings) -> None:
    fields = {"name": arguments.name, "validate_only": arguments.validate_only}
    asked = request_of(pb.ImportAccountRequest, fields)
    async with connected(settings, "operator_key", "portability") as (channels, credential):
        with _using(arguments.file, "read") as bar, arguments.file.open("rb") as file:
            sent = (type(asked), _upload(asked, file, bar), pb.ImportAccountResponse, credential)
            async for answer in channels.exchange(*sent):
                bar.report(answer.progress)
    made = to_json(answer)
    del made["progress"]
    if arguments.json:
        print_json(made)
    else:
        print(_outcome(made))
    if arguments.wait and made["admin_key"]:
        sys.stdout.flush()
        await follow_rebuild(
            settings.model_copy(update={"admin_key": made["admin_key"], "token": None})
        )
        print("Its indexes are rebuilt.", file=sys.stderr)


def _outcome(made: Answer) -> str:
    summary = _summary(made["contents"])
    if not made["api_key"]:
        conflict = f"\nAn import would be refused: {made['conflict']}" if made["conflict"] else ""
        return f"The archive is whole. It holds {summary}{conflict}"
    name = shlex.quote(plain(made["contents"]["name"]))
    return (
        f"Imported {summary}\nIts keys are shown only now:\n"
        f"  api_key    {made['api_key']}\n  admin_key  {made['admin_key']}\n"
        "Commands use this Account once they are set as MEMHOUSE_API_KEY and MEMHOUSE_ADMIN_KEY.\n"
        "Its indexes are being rebuilt: see `memhouse operations indexes`.\n"
        f"For its first sign-in, run `memhouse sign-in KEY --first --account {name}`."
    )
