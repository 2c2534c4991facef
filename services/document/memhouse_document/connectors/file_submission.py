"""Reads a connector's new and changed files, and submits them in batches."""

from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from uuid import UUID

from memhouse.errors import Conflict, TooLarge
from memhouse.ingest.v1 import ingest_pb2
from memhouse.wire.metadata import metadata_to_proto
from memhouse_document.connectors.source import File, Source, SourceError
from memhouse_document.connectors.source_threads import in_source_thread
from memhouse_document.connectors.sync_state import FileResult, SyncState
from memhouse_document.spool import Spool, spooled
from memhouse_document.submission import VersionSubmitter
from memhouse_rpc.allowlist import NotAllowed
from memhouse_workers.runner import Job

# A batch ends with the file that reaches either limit.
BATCH_FILES = 50
BATCH_BYTES = 4 * 2**20


@dataclass(frozen=True)
class FileSubmission:
    """Submits the files of one page of a listing. Each has its own result."""

    submitter: VersionSubmitter
    job: Job
    source: Source
    state: SyncState
    _results: dict[str, FileResult] = field(default_factory=dict)

    async def submit(self, files: Sequence[File]) -> dict[str, FileResult]:
        """Return the results, by path."""
        overridden, unread = await self.state.overridden(files), deque(files)
        while unread:
            async with AsyncExitStack() as spools:
                if batch := await self._read_batch(unread, overridden, spools):
                    await self._submit(batch)
        return self._results

    async def _read_batch(
        self, unread: deque[File], overridden: Mapping[str, bytes | None], spools: AsyncExitStack
    ) -> list[tuple[File, Spool]]:
        batch: list[tuple[File, Spool]] = []
        count = size = 0
        while unread and count < BATCH_FILES and size < BATCH_BYTES:
            file = unread.popleft()
            try:
                spool = await spools.enter_async_context(spooled(self._pieces(file)))
            except TooLarge:
                self._results[file.path] = FileResult(file.fingerprint, "too_large")
            except SourceError as error:
                self._results[file.path] = FileResult(file.fingerprint, error.error_class)
            except (OSError, NotAllowed):
                self._results[file.path] = FileResult(None, "unreadable")
            else:
                count, size = count + 1, size + spool.size
                # A person's change stays until the bytes change.
                if spool.hash == overridden.get(file.path):
                    self._results[file.path] = FileResult(file.fingerprint)
                else:
                    batch.append((file, spool))
        return batch

    async def _pieces(self, file: File) -> AsyncIterator[bytes]:
        pieces = filter(None, await in_source_thread(self.source.pieces, file))
        while piece := await in_source_thread(next, pieces, b""):
            yield piece

    async def _submit(self, batch: Sequence[tuple[File, Spool]]) -> None:
        """If the batch is refused, each file is submitted alone."""
        files = [(spool, self._request(file)) for file, spool in batch]
        try:
            answers = await self.submitter.submit_together(
                self.job.caller.account_id, files, self.job.token
            )
        except (Conflict, TooLarge) as refusal:
            if len(batch) > 1:
                for each in batch:
                    await self._submit([each])
            else:
                file, cause = (
                    batch[0][0],
                    "erased" if isinstance(refusal, Conflict) else "too_large",
                )
                self._results[file.path] = FileResult(file.fingerprint, cause)
            return
        for (file, _), answer in zip(batch, answers, strict=True):
            version_id = UUID(answer.version_id)
            self._results[file.path] = FileResult(file.fingerprint, version_id=version_id)

    def _request(self, file: File) -> ingest_pb2.AcceptVersionRequest:
        connector = self.state.connector
        return ingest_pb2.AcceptVersionRequest(
            scope_path=connector.scope_path,
            key=self.state.key_prefix + file.path,
            file_name=file.file_name or file.path,
            occurred_at=file.modified_at.isoformat() if file.modified_at else "",
            priority=ingest_pb2.PRIORITY_BACKFILL,
            tags=connector.tags,
            metadata=metadata_to_proto(connector.metadata),
        )
