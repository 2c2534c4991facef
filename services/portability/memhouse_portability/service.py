"""The portability service's RPCs, and its work on the `portability` lane."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO

from memhouse.errors import InvalidArgument
from memhouse.portability.v1 import portability_pb2 as pb
from memhouse_jobs.kinds import JobKind
from memhouse_portability.archive_reader import require_within
from memhouse_portability.exporter import Export
from memhouse_portability.importer import Import
from memhouse_portability.progress import moments, started
from memhouse_portability.restore_job import Restoring
from memhouse_portability.spool_file import PIECE_BYTES, in_thread, spool
from memhouse_rpc.caller import Caller
from memhouse_workers.service import Dependencies, Service

AT_ONCE = 2  # in a process. Each holds one of the pool's connections for long.


@dataclass(frozen=True)
class PortabilityService:
    deps: Dependencies
    most_bytes: int
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(AT_ONCE))

    async def ExportAccount(
        self, request: pb.ExportAccountRequest, caller: Caller
    ) -> AsyncGenerator[pb.ExportAccountResponse, None]:
        progress = pb.Progress(stage=pb.STAGE_RECORDS)
        export = Export(self.deps, caller.account_id, progress)
        with spool() as file:
            async with started(self.turns, lambda: export.write(file, caller.actor)) as task:
                async for _ in moments(task):
                    yield pb.ExportAccountResponse(progress=progress)
            answer = pb.ExportAccountResponse(size=file.tell(), contents=task.result().contents())
            file.seek(0)
            while piece := await in_thread(file.read, PIECE_BYTES):
                answer.file = piece
                yield answer
                answer = pb.ExportAccountResponse()

    async def ImportAccount(
        self, requests: AsyncIterator[pb.ImportAccountRequest], caller: Caller
    ) -> AsyncGenerator[pb.ImportAccountResponse, None]:
        progress = pb.Progress(stage=pb.STAGE_VERIFYING)
        with spool() as file:
            importing = Import(self.deps, await self._receive(requests, file), progress)
            work = partial(importing.run, file, self.most_bytes, caller.actor)
            async with started(self.turns, work) as task:
                async for _ in moments(task):
                    yield pb.ImportAccountResponse(progress=progress)
            yield task.result()

    async def _receive(
        self, requests: AsyncIterator[pb.ImportAccountRequest], file: IO[bytes]
    ) -> pb.ImportAccountRequest:
        asked = pb.ImportAccountRequest()
        async for request in requests:
            piece, request.file = request.file, b""  # a message never frees what was merged into it
            asked.MergeFrom(request)
            require_within(max(asked.size, file.tell() + len(piece)), self.most_bytes)
            await in_thread(file.write, piece)
            if request.end:
                await in_thread(file.flush)
                return asked
        raise InvalidArgument("The upload stopped before a message with end set.", "end")


def build(deps: Dependencies, most_bytes: int) -> Service:
    return Service(
        servicers=[PortabilityService(deps, most_bytes)],
        handlers={JobKind.RESTORE: Restoring(deps.store).run},
    )
