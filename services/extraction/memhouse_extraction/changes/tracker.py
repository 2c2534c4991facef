"""Does the reading, waiting and locking by which messages are compared with stored statements."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from uuid import UUID
from weakref import WeakValueDictionary

from memhouse.errors import DeadlineExceeded, Unavailable
from memhouse.projection.v1 import projection_pb2
from memhouse_extraction.changes import memory, rules
from memhouse_extraction.changes.comparison import Extracted, compare
from memhouse_extraction.changes.memory import Memory, Speaker
from memhouse_extraction.changes.nearest import MAX_SHOWN, nearest_to
from memhouse_extraction.llm.change_finder import ChangeFinder
from memhouse_extraction.llm.verifier import account_verifier
from memhouse_extraction.local_provider import LocalProvider
from memhouse_extraction.own_statement import OwnStatement
from memhouse_extraction.validation.claim import both_ends
from memhouse_extraction.validation.words import is_english
from memhouse_extraction.window import Turn
from memhouse_models.endpoints import Endpoint
from memhouse_models.gateway import ModelGateway
from memhouse_models.usage_meter import CallOrigin
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

SIMILAR_STATEMENTS = 10


@dataclass(frozen=True)
class ChangeTracker:
    """The steps around extraction that keep a speaker's statements current."""

    deps: Dependencies
    gateway: ModelGateway
    local: LocalProvider
    _locks: WeakValueDictionary[Speaker, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def nearest(
        self, job: Job, anchor: Turn, speaker: Speaker, recent: Memory
    ) -> list[OwnStatement]:
        """What to show the extractor. Searching by meaning is dear, so it is not always done."""
        if len(recent.statements) <= MAX_SHOWN:
            return nearest_to(anchor, recent.statements)
        text, ids = both_ends(anchor.text), []
        if rules.may_tell_of_a_change(text) or not is_english(text):
            request = projection_pb2.FindNearMessageRequest(limit=SIMILAR_STATEMENTS)
            with suppress(Unavailable, DeadlineExceeded):
                found = await self.deps.channels.call(
                    request, projection_pb2.FindNearMessageResponse, job.token
                )
                ids = list(map(UUID, found.knowledge_ids))
        similar: Sequence[OwnStatement] = [each for each in recent.statements if each.id in ids]
        if len(similar) < len(ids):
            async with self.deps.store.unit_of_work(job.caller.account_id) as uow:
                by_speaker = await memory.read_memories(
                    uow, [speaker], [anchor.at], len(ids), memory.SELECT_BY_ID, ids=ids
                )
            similar = by_speaker[speaker].statements
        return nearest_to(anchor, recent.statements, similar)

    async def has_earlier_pending(self, account_id: UUID, anchor: Turn, speaker: Speaker) -> bool:
        """Whether something that the speaker said before the anchor has yet to be extracted."""
        async with self.deps.store.unit_of_work(account_id) as uow:
            return await uow.exists(
                memory.HAS_EARLIER_MESSAGE_PENDING,
                speaker_id=speaker.id,
                scope_id=speaker.scope_id,
                said_at=anchor.at,
                id=anchor.id,
            )

    async def take_turn(self, speaker: Speaker, stack: AsyncExitStack) -> None:
        """Keep this process's other updates by the speaker waiting until the stack closes.

        Governance would find them stale anyway. Taking turns saves comparing them again and again.
        """
        await stack.enter_async_context(self._locks.setdefault(speaker, asyncio.Lock()))

    async def read_all(
        self, account_id: UUID, speaker: Speaker, messages: Sequence[Extracted]
    ) -> Memory:
        """The speaker's statements as they are now. To be forgotten, one need not be placed."""
        forgets = any(message.result.forget_requests for message in messages)
        query = memory.SELECT_IN_ANY_STATE if forgets else memory.SELECT_ONCE_PLACED
        times = [message.window.anchor.at for message in messages]
        async with self.deps.store.unit_of_work(account_id, generic_plans=True) as uow:
            found = await memory.read_memories(uow, [speaker], times, memory.MAX_STATEMENTS, query)
        return found[speaker]

    async def with_later_updates(
        self, account_id: UUID, speaker: Speaker, recent: Memory, messages: Sequence[Extracted]
    ) -> Memory:
        """The recent statements, and any other that may replace what these older messages say."""
        times = [message.window.anchor.at for message in messages]
        query, bounds = (
            memory.SELECT_UPDATES_SINCE,
            {"through": recent.through, "said_at": min(times)},
        )
        async with self.deps.store.unit_of_work(account_id, generic_plans=True) as uow:
            found = await memory.read_memories(
                uow, [speaker], times, memory.MAX_STATEMENTS, query, **bounds
            )
        known = {each.id for each in recent.statements}
        others = (each for each in found[speaker].statements if each.id not in known)
        return Memory([*recent.statements, *others])

    async def compare(
        self, messages: Sequence[Extracted], known: Memory, extractor: Endpoint, origin: CallOrigin
    ) -> None:
        async def get_finder() -> ChangeFinder:
            return ChangeFinder(extractor, await account_verifier(self.gateway, origin))

        if extractor.provider == "local":
            await compare(messages, known, None, await self.local.change_scorer())
        else:
            await compare(messages, known, get_finder)
