"""Begins the commit of some messages' extractions: one round trip that fences, locks and reads."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import combinations
from typing import Any, Literal, NamedTuple
from uuid import UUID

from memhouse.errors import LeaseLost
from memhouse.governance.v1 import governance_pb2 as pb
from memhouse_governance.commit.proposals import Source, group_share
from memhouse_governance.commit.store_proposals import BatchConflict
from memhouse_governance.gates.rules import RuleRow, RulesInForce, ScopeRules, rules_by_path
from memhouse_jobs.leases import Lease, ended_topic
from memhouse_rpc.wire_values import parse_id, parse_time
from memhouse_store.bulk_insert import array_literal
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork

NEVER = datetime.fromtimestamp(0, UTC)

ScopeLock = Literal["try", "shared", "exclusive"]


class StaleComparison(Exception):
    """These messages' speakers have new statements that may replace, or be replaced by, theirs."""

    def __init__(self, message_ids: Sequence[UUID]) -> None:
        self.message_ids = message_ids


class ScopeLocked(Exception):
    """A document's commit or a dream pass holds the scope's lock exclusively."""


@dataclass(frozen=True, slots=True)
class MessageExtraction:
    """What one message's run extracted, with the lease that lets it commit."""

    lease: Lease
    actor: str
    request: pb.CommitExtractionRequest

    def batch_weight(self) -> float:
        return group_share(self.request)

    @property
    def changes_others(self) -> bool:
        """Whether it may replace or forget stored statements, for which it must commit alone."""
        return bool(self.request.replacements or self.request.forgettings)

    @property
    def writes_statements(self) -> bool:
        return bool(self.request.proposals) or self.changes_others

    @property
    def has_update(self) -> bool:
        return any(proposal.update_cue for proposal in self.request.proposals)

    @property
    def cited_ids(self) -> list[UUID]:
        citations = (c for proposal in self.request.proposals for c in proposal.citations)
        return [self.lease.run_id, *(parse_id(c.observation_id, "source") for c in citations)]

    @property
    def compared_through(self) -> datetime | None:
        """Its speaker's latest change that it was compared with. None if it needs no comparing."""
        if not (self.writes_statements and self.request.HasField("comparison")):
            return None
        return parse_time(self.request.comparison.through, "through") or NEVER

    @property
    def sibling_ids(self) -> list[UUID]:
        """The other messages that it was compared with."""
        return [parse_id(each, "message") for each in self.request.comparison.message_ids]


class CompletedMessage(NamedTuple):
    """A message that is now marked as extracted, and the scope and plan of its run."""

    id: UUID
    scope_id: UUID
    plan: str | None
    accepted_at: datetime
    is_user_turn: bool


@dataclass(slots=True)
class MessageSource(Source):
    """A message that a proposal may cite."""

    id: UUID
    session_id: UUID


class LockedMessages(NamedTuple):
    """What the rest of the commit decides by."""

    messages: Mapping[UUID, CompletedMessage]
    sources: Mapping[UUID, MessageSource]  # the messages that write statements, and what they cite
    rules: Mapping[str, ScopeRules]  # by path


class _Begun(NamedTuple):
    refusal: str | None
    stale_ids: list[UUID] | None
    messages: list[tuple[Any, ...]]  # the fields of each `CompletedMessage`
    sources: list[tuple[Any, ...]]  # and of each `MessageSource`
    automatic_consent: bool
    rules: list[RuleRow]


BEGIN_COMMIT = Query(
    _Begun,
    """
    SELECT * FROM governance.begin_message_commit(
        :ids, :attempts, :refused, :has_proposals, :has_updates, :compared_through, :siblings,
        :writer_ids, :cited_ids, :scope_lock
    ) AS (refusal text, stale_ids uuid[], messages record[], sources record[],
          automatic_consent boolean, rules record[])
    """,
)
REFUSALS = {"lease_lost": LeaseLost, "scope_locked": ScopeLocked}


async def lock_messages(
    uow: UnitOfWork, group: Sequence[MessageExtraction], scope_lock: ScopeLock
) -> LockedMessages:
    """Complete the runs, and lock the scopes and speakers.

    Raises `StaleComparison`, or one of `REFUSALS`.
    """
    writers = [each for each in group if each.writes_statements]
    begun = await uow.one(
        BEGIN_COMMIT,
        ids=[each.lease.run_id for each in group],
        attempts=[each.lease.attempt for each in group],
        refused=[json.dumps(dict(each.request.refused)) for each in group],
        has_proposals=[bool(each.request.proposals) for each in group],
        has_updates=[each.has_update for each in group],
        compared_through=[each.compared_through for each in group],
        siblings=[array_literal(each.sibling_ids) for each in group],
        writer_ids=[each.lease.run_id for each in writers],
        cited_ids=[source for each in writers for source in each.cited_ids],
        scope_lock=scope_lock,
    )
    if begun.refusal:
        raise REFUSALS[begun.refusal]
    if begun.stale_ids:
        raise StaleComparison(begun.stale_ids)
    sources = {each.id: each for each in (MessageSource(*row) for row in begun.sources)}
    _require_compared_together(writers, sources)
    for each in group:
        uow.signal(ended_topic(each.lease.run_id))
    in_force = RulesInForce(begun.automatic_consent, begun.rules)
    return LockedMessages(
        {each.id: each for each in map(CompletedMessage._make, begun.messages)},
        sources,
        rules_by_path(uow.account_id, in_force, {each.scope_path for each in sources.values()}),
    )


def _require_compared_together(
    writers: Sequence[MessageExtraction], sources: Mapping[UUID, MessageSource]
) -> None:
    """A speaker's update must take turns with any message of theirs that it has not seen."""
    if not any(each.has_update for each in writers):
        return
    compared = [(each, sources[each.lease.run_id]) for each in writers if each.compared_through]
    for (one, first), (other, second) in combinations(compared, 2):
        if (
            (first.speaker_id, first.scope_id) == (second.speaker_id, second.scope_id)
            and (one.has_update or other.has_update)
            and second.id not in one.sibling_ids
        ):
            raise BatchConflict
