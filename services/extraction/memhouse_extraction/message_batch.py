"""Takes one or more messages of a session from their windows to their commits.

The steps are: extract and verify, compare with the speakers' other statements, and commit.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from uuid import UUID

from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_extraction.changes import by_score, rules
from memhouse_extraction.changes.comparison import Extracted
from memhouse_extraction.changes.memory import Memory, Speaker
from memhouse_extraction.changes.nearest import nearest_to_forget, with_known
from memhouse_extraction.changes.tracker import ChangeTracker
from memhouse_extraction.commit_request import message_commit_request
from memhouse_extraction.extractor import Extractor
from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.result import ExtractionResult
from memhouse_extraction.small_talk import is_small_talk
from memhouse_extraction.window import Window
from memhouse_extraction.window_reader import WindowRead
from memhouse_jobs.leases import Outcome
from memhouse_models.endpoints import Endpoint, ModelRole
from memhouse_models.failures import ModelFailure
from memhouse_models.usage_meter import CallOrigin
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job

WAIT_SECONDS = 0.3  # for the earlier messages that one refers to
MAX_COMPARISONS = 5  # then its speaker is too busy, and the message starts again


@dataclass
class MessageBatch:
    """The messages of one attempt. A live message is a batch of one."""

    extractor: Extractor
    tracker: ChangeTracker
    jobs: Mapping[UUID, Job]
    read: WindowRead
    origin: CallOrigin
    _messages: dict[UUID, Extracted] = field(default_factory=dict)

    @property
    def _endpoint(self) -> Endpoint:
        config, choice = self.extractor.gateway.config, self.read.availability.choice
        return config.resolve(ModelRole.INGEST_EXTRACTOR, choice)

    async def prepare(self, until_committed: AsyncExitStack) -> None:
        """Do all that comes before the commits. A failure is kept in its message's result."""
        windows = self.read.windows
        self._messages = {w.anchor.id: Extracted(w, ExtractionResult()) for w in windows}
        # Only a user's turn can support a fact, so no other is worth a call.
        worth = [w for w in windows if w.anchor.role == "user" and not is_small_talk(w)]
        try:
            if worth := [window for window in worth if not await self._postpone(window)]:
                await self._extract(worth, until_committed)
                for speaker, messages in sorted(self._by_speaker(worth).items()):
                    await self._compare(speaker, messages, until_committed)
        except ModelFailure as failure:
            for window in worth:
                self._messages[window.anchor.id].result.abandon(failure.as_job_failure())

    async def _postpone(self, window: Window) -> bool:
        """Snooze a message that refers to earlier ones, while they have yet to be extracted."""
        anchor, result = window.anchor, self._messages[window.anchor.id].result
        refers_back = result.forget_requests or self._is_for_the_rules_to_correct(window)
        speaker = self.read.speakers.get(anchor.id)
        if (
            speaker
            and refers_back
            and await self.tracker.has_earlier_pending(self.origin.account_id, anchor, speaker)
        ):
            result.abandon(Snooze(WAIT_SECONDS))
        return result.failure is not None

    def _is_for_the_rules_to_correct(self, window: Window) -> bool:
        return self._endpoint.provider == "local" and rules.is_bare_correction(window.anchor)

    def _recent(self, window: Window) -> Memory:
        speaker = self.read.speakers.get(window.anchor.id)
        return self.read.memories[speaker] if speaker else Memory()

    async def _nearest(self, window: Window) -> list[OwnStatement]:
        anchor, message = window.anchor, self._messages[window.anchor.id]
        if (speaker := self.read.speakers.get(anchor.id)) is None:
            return []
        if message.result.forget_requests:
            known = await self.tracker.read_all(self.origin.account_id, speaker, [message])
            return nearest_to_forget(anchor, known.statements)
        return await self.tracker.nearest(
            self.jobs[anchor.id], anchor, speaker, self._recent(window)
        )

    async def _extract(self, windows: Sequence[Window], until_committed: AsyncExitStack) -> None:
        if self._endpoint.provider != "local" and self.extractor.contract.shows_known:
            nearest = [await self._nearest(window) for window in windows]
            windows = with_known(windows, nearest)
        results = await until_committed.enter_async_context(
            self.extractor.extracted(windows, self.read.availability, self.origin)
        )
        for window in windows:
            extracted = Extracted(window, results[window.anchor.id], self._recent(window).through)
            self._messages[window.anchor.id] = extracted

    def _by_speaker(self, windows: Sequence[Window]) -> dict[Speaker, list[Extracted]]:
        grouped = defaultdict(list)
        for anchor_id in (window.anchor.id for window in windows):
            if anchor_id in self.read.speakers and not self._messages[anchor_id].result.failure:
                grouped[self.read.speakers[anchor_id]].append(self._messages[anchor_id])
        return grouped

    async def _compare(
        self, speaker: Speaker, messages: Sequence[Extracted], until_committed: AsyncExitStack
    ) -> None:
        known = self.read.memories[speaker]
        forgetting = [message for message in messages if message.result.forget_requests]
        for message in forgetting:  # only the model may have seen its request
            await self._postpone(message.window)
        correcting = [each for each in messages if self._is_for_the_rules_to_correct(each.window)]
        leading = [each for each in messages if each.result.leads]
        for each in leading:
            anchor = each.window.anchor
            if await self.tracker.has_earlier_pending(self.origin.account_id, anchor, speaker):
                by_score.quote_unstated(each.window, each.result)
        has_update = leading or any(p.cue for each in messages for p in each.result.proposals)
        if forgetting or correcting or has_update:
            await self.tracker.take_turn(speaker, until_committed)
            known = await self.tracker.read_all(self.origin.account_id, speaker, messages)
        elif _may_miss_later_updates(known, messages):
            account_id = self.origin.account_id
            known = await self.tracker.with_later_updates(account_id, speaker, known, messages)
        for message in forgetting:
            await asyncio.to_thread(message.find_forgettings, known)
            if self._endpoint.provider != "local" and _has_unseen_earlier(known, message):
                message.result.abandon(Snooze(0))  # the model must see what it may mean
        for message in correcting:
            message.find_corrections(known)
        await self.tracker.compare(messages, known, self._endpoint, self.origin)

    async def commit(self, job: Job) -> Outcome | None:
        """Have governance store a message's result and complete its run, or raise its failure."""
        if (message := self._messages.get(job.run_id)) is None:
            return {}  # it is already extracted, or has been erased
        siblings = [each for each in self._messages if each != job.run_id]
        for _ in range(MAX_COMPARISONS):
            if message.result.failure:
                raise message.result.failure
            request = message_commit_request(
                message, siblings, is_persons=job.run_id in self.read.speakers
            )
            response = await self.tracker.deps.channels.call(
                request, pb.CommitExtractionResponse, job.token
            )
            if not response.is_stale:
                return None
            known = await self.tracker.read_all(
                self.origin.account_id, self.read.speakers[job.run_id], [message]
            )
            try:
                await self.tracker.compare([message], known, self._endpoint, self.origin)
            except ModelFailure as failure:
                raise failure.as_job_failure() from None
        raise Snooze(WAIT_SECONDS)


def _may_miss_later_updates(recent: Memory, messages: Sequence[Extracted]) -> bool:
    """Whether a message is older than all that was read, as in a backfill behind live use."""
    if not recent.may_be_partial:
        return False
    oldest_read = min(each.said_at for each in recent.statements)
    return any(each.result.proposals and each.window.anchor.at < oldest_read for each in messages)


def _has_unseen_earlier(known: Memory, message: Extracted) -> bool:
    seen, said_at = message.compared_through, message.window.anchor.at
    return any(
        each.changed_at and (seen is None or each.changed_at > seen) and each.said_at <= said_at
        for each in known.statements
    )
