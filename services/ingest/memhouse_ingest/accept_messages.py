"""Stores messages in one transaction, with their extraction runs, jobs and audit entries.

One round trip reads their context, and one writes them. If the context has changed in between, as
when another replica has created the same session, nothing is written and both are repeated.
"""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from asyncpg import UniqueViolationError

from memhouse.errors import Unavailable
from memhouse_ingest.idempotency import find_replays
from memhouse_ingest.message_rows import MessageRows, Submission
from memhouse_ingest.turn_context import read_context
from memhouse_ingest.turns import Turn
from memhouse_jobs import leases
from memhouse_jobs.kinds import Lane
from memhouse_jobs.queue import JOBS_DUE
from memhouse_jobs.runs import Priority
from memhouse_store.database import Store
from memhouse_store.sql import Query
from memhouse_telemetry import metrics
from memhouse_workers.hand_off import LocalWorker

MAX_MESSAGES_PER_COMMIT = 500
MAX_CHARACTERS_PER_COMMIT = 16 * 2**20
MAX_TRIES = 20  # each that fails has lost to another transaction, which has committed

ACCEPT_MESSAGES = Query(
    leases.ClaimedRun,
    """SELECT * FROM routines.accept_messages(
        :service, :account, :wanted, :expected, :directory, :scopes, :messages, :accepted_at, :runs,
        :audit, :lease)""",
)

NewTurns = Sequence[tuple[Submission, Sequence[Turn]]]


def batch_weight(submission: Submission) -> float:
    """The fraction of a full group commit that a request takes up, by count or by size."""
    characters = sum(len(turn.content) for turn in submission.turns)
    return max(
        len(submission.turns) / MAX_MESSAGES_PER_COMMIT, characters / MAX_CHARACTERS_PER_COMMIT
    )


class AcceptedMessage(NamedTuple):
    """The result for one turn. For a replay, `message_id` is the original message's."""

    message_id: UUID | None  # None for an empty turn, which is not stored
    warning: str | None  # a key of `attribution.WARNINGS`
    is_replay: bool
    differs: bool  # it is a replay whose body is not the original's


class HandedOff(NamedTuple):
    """A message whose first attempt is running in this process."""

    attempt: asyncio.Task[None]
    scope_path: str


@dataclass(frozen=True)
class MessageAcceptor:
    """Commits messages, and hands their jobs to this process's worker if that is idle."""

    store: Store
    workers: Mapping[Lane, LocalWorker]
    handed_off: dict[tuple[str, UUID], HandedOff] = field(default_factory=dict)  # by actor and id

    async def accept(
        self, account_id: UUID, submissions: Sequence[Submission]
    ) -> list[list[AcceptedMessage]]:
        """Commit several requests of one Account together. Return a list of results for each."""
        for _ in range(MAX_TRIES):
            with suppress(UniqueViolationError):
                return await self._try_accept(account_id, submissions)
        raise Unavailable("Other requests keep changing these sessions. Try again.")

    async def _try_accept(
        self, account_id: UUID, submissions: Sequence[Submission]
    ) -> list[list[AcceptedMessage]]:
        turns = [turn for submission in submissions for turn in submission.turns]
        context = await read_context(self.store, account_id, turns)
        replays = find_replays([turn for turn in turns if not turn.is_empty], context.requests)
        warnings = replays.warnings
        if new := _new_turns(submissions, replays.originals):
            rows = MessageRows(account_id, new, context, self.store.clock())
            await self._write(account_id, new, rows)
            warnings |= rows.warnings

        def accepted(turn: Turn) -> AcceptedMessage:
            if turn.is_empty:
                return AcceptedMessage(None, None, is_replay=False, differs=False)
            message_id, differs = replays.originals.get(turn.id, turn.id), replays.differing
            return AcceptedMessage(
                message_id, warnings[message_id], message_id != turn.id, turn.id in differs
            )

        return [[accepted(turn) for turn in submission.turns] for submission in submissions]

    async def _write(self, account_id: UUID, new: NewTurns, rows: MessageRows) -> None:
        count = len(rows.warnings)
        is_live = all(submission.priority is Priority.LIVE for submission, _ in new)
        worker = self.workers.get(Lane.INGEST) if is_live else None
        with worker.spare_slots(account_id, count) if worker else nullcontext() as lease:
            arguments = rows.arguments()
            claimed = await self.store.call(account_id, ACCEPT_MESSAGES, **arguments, lease=lease)
            if worker and claimed:
                sent = {turn.id: (submission, turn) for submission, turns in new for turn in turns}
                for claim in leases.claims_of(account_id, claimed):
                    submission, turn = sent[claim.lease.run_id]
                    attempt = worker.hand_off(claim, submission.traceparent)
                    self._remember((submission.actor, turn.id), HandedOff(attempt, turn.scope_path))
        for topic in rows.runs.topics - ({JOBS_DUE} if claimed else set()):
            self.store.signal(topic)
        metrics.MESSAGES.inc(count)

    def _remember(self, key: tuple[str, UUID], message: HandedOff) -> None:
        self.handed_off[key] = message
        message.attempt.add_done_callback(lambda _: self.handed_off.pop(key))


def _new_turns(submissions: Sequence[Submission], replayed: Mapping[UUID, UUID]) -> NewTurns:
    """Each request that stores something, with the turns to store and its empty user turns.

    An empty turn is not stored, but it creates its person and their session. Otherwise the reply to
    an image could make an agent of its sender's key, or go to a group with the same session id.
    """
    new = []
    for submission in submissions:
        turns = [
            turn
            for turn in submission.turns
            if turn.id not in replayed and (turn.role == "user" or not turn.is_empty)
        ]
        if not all(turn.is_empty for turn in turns):
            new.append((submission, turns))
    return new
