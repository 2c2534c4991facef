"""An extraction run: a short read, the model with no connection held, and governance's commit."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from memhouse.api.v1.options_pb2 import PERMISSION_EXTRACT
from memhouse_extraction.batching import Batching
from memhouse_extraction.commit_request import hand_over
from memhouse_extraction.extractor import Extractor, Verdicts
from memhouse_extraction.result import ExtractionResult
from memhouse_extraction.window_reader import Anchors, WindowRead
from memhouse_jobs.leases import Outcome
from memhouse_models.usage_meter import CallOrigin
from memhouse_store.group_commit import GroupCommit
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies


@dataclass(frozen=True)
class MessageRuns:
    deps: Dependencies
    reads: GroupCommit[Anchors, WindowRead]
    extractor: Extractor
    batching: Batching | None

    async def run(self, job: Job) -> Outcome | None:
        job.require(PERMISSION_EXTRACT)
        if self.batching and (siblings := await self.batching.siblings(job)):
            return await self._run_together(job, siblings)
        return await self._finish(job, await self._verdicts([job]))

    async def _run_together(self, lead: Job, siblings: Sequence[Job]) -> Outcome | None:
        verdicts = asyncio.create_task(self._verdicts([lead, *siblings]))

        async def finish(job: Job) -> Outcome | None:
            return await self._finish(job, await asyncio.shield(verdicts))

        try:
            # The lead finishes last: its slot and its task stand for the whole batch.
            await asyncio.gather(*(self.deps.runner.run(job, finish) for job in siblings))
            return await finish(lead)
        finally:
            verdicts.cancel()

    async def _finish(self, job: Job, verdicts: Verdicts) -> Outcome | None:
        if job.run_id not in verdicts:
            return {}  # already stamped, or gone
        await hand_over(self.deps.channels, job, verdicts[job.run_id])
        return None

    async def _verdicts(self, jobs: Sequence[Job]) -> Verdicts:
        purpose = CallOrigin.of(jobs[0].claim.lease)
        read = await self.reads.submit(purpose.account_id, [job.run_id for job in jobs])
        verdicts = {window.anchor.id: ExtractionResult() for window in read.windows}
        # Only a user's turn can support a fact, so no other is worth a call.
        if spoken := [window for window in read.windows if window.anchor.role == "user"]:
            verdicts |= await self.extractor.verdicts(spoken, read.standing, purpose)
        return verdicts
