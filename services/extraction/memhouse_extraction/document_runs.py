"""A document run: parse, then embed and extract, then governance's one commit.

Every step keeps what it has finished, so a later attempt pays only for the rest.
"""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import text

from memhouse.api.v1.options_pb2 import PERMISSION_PROCESS
from memhouse.document.v1 import document_pb2
from memhouse.governance.v1 import governance_pb2
from memhouse.projection.v1 import projection_pb2
from memhouse_extraction.commit_request import commit_request
from memhouse_extraction.document_subjects import PeerDirectory
from memhouse_extraction.extractor import Extractor
from memhouse_extraction.result import ExtractionResult
from memhouse_extraction.window import Turn, Window
from memhouse_jobs import leases
from memhouse_models.availability import read_availability
from memhouse_models.endpoints import ModelRole
from memhouse_models.usage_meter import CallOrigin
from memhouse_rpc.wire_values import at_offset
from memhouse_workers.failure_messages import raise_if_set
from memhouse_workers.job_failures import LimitedRetry, Snooze, is_last_try
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

SECTIONS_AT_ONCE = 4
SLICE_SECONDS = 60  # then a long document gives its slot up, and queues for another

WORK_LEFT = text("""
    SELECT occurred_at, utc_offset, ARRAY(
        SELECT generate_series(0, sections - 1) FROM document.published_parses
        WHERE version_id = :id
        EXCEPT SELECT section FROM governance.published_sections WHERE version_id = :id
        ORDER BY 1) AS sections,
        (SELECT owner_id FROM ingest.published_documents d WHERE d.id = document_id)
    FROM ingest.published_versions WHERE id = :id
""")
SECTION = text("""
    SELECT min(start) AS start, string_agg(text, E'\\n\\n' ORDER BY position) AS text
    FROM document.published_chunks WHERE version_id = :id AND section = :section
    HAVING (SELECT state FROM ingest.published_versions WHERE id = :id) = 'pending'
""")


@dataclass(frozen=True)
class DocumentRuns:
    deps: Dependencies
    extractor: Extractor

    async def run(self, job: Job) -> None:
        job.require(PERMISSION_PROCESS)
        call = self.deps.channels.call
        parse = document_pb2.ParseVersionRequest()
        raise_if_set((await call(parse, document_pb2.ParseVersionResponse, job.token)).setback)
        async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
            await leases.fence(uow, job.claim.lease)  # or an erasure may have taken the version
            left = await uow.one(WORK_LEFT, id=job.run_id)
            directory = await PeerDirectory.read(uow, left.owner_id)
        written = at_offset(left.occurred_at, left.utc_offset)
        await _Attempt(self.deps, self.extractor, job, written, directory).work(left.sections)
        commit = governance_pb2.CommitVersionRequest()
        await call(commit, governance_pb2.CommitVersionResponse, job.token)


@dataclass
class _Attempt:
    deps: Dependencies
    extractor: Extractor
    job: Job
    written: datetime
    directory: PeerDirectory
    deadline: float = field(default_factory=lambda: time.monotonic() + SLICE_SECONDS)
    strikes: list[LimitedRetry] = field(default_factory=list)

    async def work(self, sections: list[int]) -> None:
        """A failure waits for the calls under way, which are paid for."""
        shared = iter(sections)
        steps = [self._index(), *(self._extract(shared) for _ in range(SECTIONS_AT_ONCE))]
        failures = [f for f in await asyncio.gather(*steps, return_exceptions=True) if f]
        # A snooze comes last, so that it cannot hide a real failure or a strike's count.
        for failure in sorted([*failures, *self.strikes], key=lambda f: isinstance(f, Snooze)):
            raise failure

    def _yield_if_long(self) -> None:
        if time.monotonic() >= self.deadline and not self.strikes:
            raise Snooze(0)

    async def _index(self) -> None:
        request, response = (
            projection_pb2.IndexVersionRequest(),
            projection_pb2.IndexVersionResponse,
        )
        while not (step := await self.deps.channels.call(request, response, self.job.token)).done:
            raise_if_set(step.setback)
            self._yield_if_long()

    async def _extract(self, sections: Iterator[int]) -> None:
        version_id, account_id = self.job.run_id, self.job.caller.account_id
        for number in sections:
            self._yield_if_long()
            async with self.deps.store.unit_of_work(account_id) as uow:
                section = await uow.row(SECTION, id=version_id, section=number)
                standing = await read_availability(uow, ModelRole.INGEST_EXTRACTOR)
            if section is None:
                return  # the version has become a tombstone
            turn = Turn(version_id, "m1", None, "user", self.written, section.text)
            window = Window((turn,), self.directory.named_in(turn.text), self.directory.agent_keys)
            verdicts = await self.extractor.extract(
                [window], standing, CallOrigin(account_id, version_id)
            )
            await self._stage(number, section.start, verdicts[version_id])

    async def _stage(self, number: int, start: int, verdict: ExtractionResult) -> None:
        setback = verdict.job_failure
        if isinstance(setback, LimitedRetry):
            # A section of which every claim stays refused has no facts. It hides no document.
            if not (is_last_try(self.job.claim) and setback.error_class == "invalid_answer"):
                self.strikes.append(setback)
                return
        elif setback:
            raise setback
        request = governance_pb2.StageSectionRequest(
            section=number, extraction=commit_request(verdict, start)
        )
        await self.deps.channels.call(request, governance_pb2.StageSectionResponse, self.job.token)
