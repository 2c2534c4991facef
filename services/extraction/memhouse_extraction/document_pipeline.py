"""Takes a parsed document version to its commit: it is indexed while its sections are extracted.

The document service has parsed the version and handed its run over to the `ingest` lane. Every
step stores what it has finished, so a later attempt pays only for the rest. Readers see none of it
before the commit.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from memhouse.api.v1.options_pb2 import PERMISSION_PROCESS
from memhouse.governance.v1 import governance_pb2
from memhouse.projection.v1 import projection_pb2
from memhouse_extraction.commit_request import commit_request
from memhouse_extraction.document_reader import (
    SELECT_SECTION,
    PendingVersion,
    Section,
    VersionRead,
    read_versions,
)
from memhouse_extraction.document_subjects import PeerDirectory
from memhouse_extraction.extractor import Extractor
from memhouse_extraction.validation import Refusal
from memhouse_extraction.window import Turn, Window
from memhouse_jobs.kinds import Lane
from memhouse_jobs.lease_batches import hand_over_each
from memhouse_models.availability import read_availability
from memhouse_models.endpoints import ModelRole
from memhouse_models.usage_meter import CallOrigin
from memhouse_rpc.wire_values import at_offset
from memhouse_store.concurrently import failures_of
from memhouse_store.group_commit import GroupCommit
from memhouse_workers.failure_protos import raise_if_set
from memhouse_workers.job_failures import GiveUp, LimitedRetry, Retry, Snooze, is_last_try
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

CONCURRENT_SECTIONS = 4
READS_PER_GROUP = 50
TIME_SLICE_SECONDS = 60  # then a long document frees its worker slot, and queues again

ExtractedSection = governance_pb2.StageSectionRequest


class DocumentPipeline:
    """The handler of a document's run on the `ingest` lane."""

    def __init__(self, deps: Dependencies, extractor: Extractor) -> None:
        self._deps = deps
        self._extractor = extractor
        self._reads = GroupCommit(partial(read_versions, deps.store), lambda _: 1 / READS_PER_GROUP)

    async def run(self, job: Job) -> None:
        job.require(PERMISSION_PROCESS)
        deadline, lease = time.monotonic() + TIME_SLICE_SECONDS, job.claim.lease
        read = await self._reads.submit(lease.account_id, lease)
        if read.version.needs_parsing:  # chunks are a cache, so they may be missing
            async with self._deps.store.unit_of_work(lease.account_id) as uow:
                await hand_over_each(uow, [lease], Lane.PARSE)
                await uow.commit()
            return
        sections = _SectionExtraction(self._deps, self._extractor, job, read, deadline)
        errors = await failures_of(self._index(job, read.version), sections.extract_all())
        if errors and sections.last_section:
            await sections.stage(sections.last_section)
        _raise_first(errors)
        commit = governance_pb2.CommitVersionRequest(
            last_section=sections.last_section, is_small=read.version.is_small
        )
        await self._deps.channels.call(commit, governance_pb2.CommitVersionResponse, job.token)

    async def _index(self, job: Job, version: PendingVersion) -> None:
        request = projection_pb2.IndexVersionRequest(is_small=version.is_small)
        indexed = await self._deps.channels.call(
            request, projection_pb2.IndexVersionResponse, job.token
        )
        raise_if_set(indexed.setback)
        if not indexed.done:
            raise Snooze(0)


def _raise_first(errors: Sequence[BaseException]) -> None:
    """Neither a retry nor a snooze may hide a failure that counts against the run."""
    for error in sorted(errors, key=lambda e: (isinstance(e, Snooze), isinstance(e, Retry))):
        raise error


@dataclass
class _SectionExtraction:
    """One attempt's extraction of a version's remaining sections, a few at a time."""

    deps: Dependencies
    extractor: Extractor
    job: Job
    read: VersionRead
    deadline: float
    extracted_count: int = 0
    last_section: ExtractedSection | None = None
    failures: list[LimitedRetry] = field(default_factory=list)

    async def extract_all(self) -> None:
        """Stage every section but the last to finish, which is kept for the commit.

        A failure waits for the model calls under way, because they are already paid for.
        """
        numbers = iter(self.read.version.sections)
        tasks = [self._extract_each(numbers) for _ in range(CONCURRENT_SECTIONS)]
        _raise_first([*await failures_of(*tasks), *self.failures])

    async def stage(self, section: ExtractedSection) -> None:
        await self.deps.channels.call(section, governance_pb2.StageSectionResponse, self.job.token)

    async def _extract_each(self, numbers: Iterator[int]) -> None:
        for number in numbers:
            if time.monotonic() >= self.deadline and self.extracted_count and not self.failures:
                raise Snooze(0)
            if (section := await self._extract(number)) is None:
                continue
            self.extracted_count += 1
            if self.extracted_count == len(self.read.version.sections):
                self.last_section = section
            else:
                await self.stage(section)

    async def _section(self, number: int) -> tuple[Section | None, VersionRead]:
        version = self.read.version
        if version.start is not None and version.text is not None:
            return Section(version.start, version.text), self.read
        async with self.deps.store.unit_of_work(self.job.caller.account_id) as uow:
            if not (section := await uow.row(SELECT_SECTION, id=self.job.run_id, section=number)):
                return None, self.read
            directory = await PeerDirectory.read(uow, version.owner_id, section.text)
            availability = await read_availability(uow, ModelRole.INGEST_EXTRACTOR)
        return section, VersionRead(version, directory, availability)

    async def _extract(self, number: int) -> ExtractedSection | None:
        """Return None if this section failed, or if the version has been replaced or deleted."""
        version_id, account_id = self.job.run_id, self.job.caller.account_id
        section, (version, directory, availability) = await self._section(number)
        if section is None:
            return None
        written_at = at_offset(version.occurred_at, version.utc_offset)
        turn = Turn(version_id, "m1", None, "user", written_at, section.text)
        turn = replace(turn, is_document=True, is_dated=version.is_dated)
        window = Window((turn,), directory.named_in(turn.text), directory.agent_keys)
        origin = CallOrigin(account_id, version_id)
        async with self.extractor.extracted([window], availability, origin) as results:
            result = results[version_id]
        failure = result.failure
        if isinstance(failure, GiveUp) and failure.error_class == "refused":
            # A content filter costs this section's facts, and not the rest of the document.
            result.add(number, Refusal.CONTENT_FILTER, window)
        elif isinstance(failure, LimitedRetry):
            # If the last try still gets no valid answer, the section counts as having no facts,
            # so that the rest of the document becomes searchable.
            if not (is_last_try(self.job.claim) and failure.error_class == "invalid_answer"):
                self.failures.append(failure)
                return None
        elif failure:
            raise failure
        return ExtractedSection(section=number, extraction=commit_request(result, section.start))
