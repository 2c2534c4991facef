"""Commits a message's extraction: its statements, provenance, decisions, audit entry and run.

Commits that arrive together share a transaction. If that fails, they are retried separately.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from uuid import UUID

from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_governance.changes.forgetting import apply_forgettings
from memhouse_governance.changes.replacements import apply_replacements
from memhouse_governance.commit.message_locks import (
    LockedMessages,
    MessageExtraction,
    MessageSource,
    ScopeLock,
    ScopeLocked,
    StaleComparison,
    lock_messages,
)
from memhouse_governance.commit.proposals import parse_proposals
from memhouse_governance.commit.store_proposals import ObservationProposals, store_proposals
from memhouse_governance.journal.journal import Journal
from memhouse_governance.masking.replies import mask_new_replies
from memhouse_jobs.runs import MaintenancePlan, RefreshBucket
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store
from memhouse_store.group_commit import GroupCommit
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_store.webhook_events import EventType, WebhookEvent


class MessageCommitter:
    """Commits extractions, grouping an Account's concurrent ones into one transaction."""

    def __init__(self, store: Store) -> None:
        self._commit = partial(_commit, store)
        self._groups = GroupCommit(self._commit, MessageExtraction.batch_weight)

    async def commit(self, extraction: MessageExtraction) -> bool:
        """False if it is stale: it must be compared with its speaker's statements again.

        If its scope is locked, it waits in a transaction of its own, so as to delay no group.
        """
        if not extraction.changes_others:
            with suppress(ScopeLocked):
                return await self._groups.submit(extraction.lease.account_id, extraction)
        scope_lock: ScopeLock = "exclusive" if extraction.changes_others else "shared"
        (is_committed,) = await self._commit(extraction.lease.account_id, [extraction], scope_lock)
        return is_committed


async def _commit(
    store: Store,
    account_id: UUID,
    group: Sequence[MessageExtraction],
    scope_lock: ScopeLock = "try",
) -> list[bool]:
    """Commit all but the stale ones, and return whether each was committed."""
    stale: set[UUID] = set()
    while current := [each for each in group if each.lease.run_id not in stale]:
        try:
            await _commit_all(store, account_id, current, scope_lock)
            break
        except StaleComparison as found:
            stale.update(found.message_ids)
    return [each.lease.run_id not in stale for each in group]


async def _commit_all(
    store: Store, account_id: UUID, group: Sequence[MessageExtraction], scope_lock: ScopeLock
) -> None:
    async with store.unit_of_work(account_id, generic_plans=True) as uow:
        locked = await lock_messages(uow, group, scope_lock)
        await _store_group(uow, group, locked)
        if replies := [each.id for each in locked.messages.values() if not each.is_user_turn]:
            await mask_new_replies(uow, replies)
        for each in group:
            request, run_id = each.request, each.lease.run_id
            counts = {"proposals": len(request.proposals), "refused": sum(request.refused.values())}
            scope_id = locked.messages[run_id].scope_id
            uow.audit(AuditEntry(each.actor, "message.extracted", run_id, scope_id, counts))
            uow.emit(WebhookEvent(EventType.MESSAGE_DONE, {"message_id": run_id}))
        await uow.commit()


async def _store_group(
    uow: UnitOfWork, group: Sequence[MessageExtraction], locked: LockedMessages
) -> None:
    observations = []
    for each in group:
        message = locked.messages[each.lease.run_id]
        if each.writes_statements and message.plan:
            anchor = locked.sources[message.id]
            bucket = RefreshBucket(MaintenancePlan(message.plan), message.accepted_at)
            in_session = {
                s.id: s for s in locked.sources.values() if s.session_id == anchor.session_id
            }
            proposals = parse_proposals(each.request, in_session)
            observations.append(
                ObservationProposals(anchor.id, each.actor, anchor.scope_path, proposals, bucket)
            )
    if any(observation.proposals for observation in observations):
        await store_proposals(uow, observations, locked.rules)
    if group[0].changes_others and observations:  # such an extraction commits alone
        (only,) = observations
        journal = Journal(uow, only.actor, only.refresh_bucket)
        await _change_others(journal, locked.sources[only.id], group[0].request)


async def _change_others(
    journal: Journal, message: MessageSource, request: pb.CommitExtractionRequest
) -> None:
    if request.replacements:
        await apply_replacements(journal, message.scope_id, request.replacements, request.producer)
    if request.forgettings and message.speaker_id and message.role == "user":
        await apply_forgettings(
            journal, message.id, message.scope_id, message.speaker_id, request.forgettings
        )
