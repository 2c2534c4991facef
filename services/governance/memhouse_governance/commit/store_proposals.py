"""Stores proposals, merges repeats with what is there, and passes them through the gates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import attrgetter
from uuid import UUID

from memhouse_governance.changes.said_again import release_identities
from memhouse_governance.commit.ownership import assign_owners
from memhouse_governance.commit.proposals import Proposal
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.rules import ScopeRules, load_rules_by_path
from memhouse_governance.gates.successors import propagate_support
from memhouse_governance.journal.draft_journal import DraftJournal
from memhouse_governance.journal.journal import Journal
from memhouse_governance.journal.tables import PROVENANCE_COLUMNS, TEXT_COLUMNS
from memhouse_governance.knowledge.producer import producer_values
from memhouse_governance.knowledge.statement import Knowledge, merge_support
from memhouse_governance.knowledge.states import State
from memhouse_jobs.runs import RefreshBucket
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.unit_of_work import UnitOfWork

UPSERT_PROVENANCE = BulkInsert(
    "governance.provenance AS p",
    "ON CONFLICT (account_id, knowledge_id, observation_id) DO UPDATE "
    "SET span_start = excluded.span_start, span_end = excluded.span_end, basis = 'extracted' "
    "WHERE (p.span_start IS NULL OR p.basis IN ('merged', 'repeated')) "
    "AND excluded.span_start IS NOT NULL",
    **PROVENANCE_COLUMNS,
).returning(UUID, "knowledge_id")


@dataclass(frozen=True, slots=True)
class ObservationProposals:
    """The proposals from one message or document version."""

    id: UUID
    actor: str
    scope_path: str
    proposals: Sequence[Proposal]
    refresh_bucket: RefreshBucket


class BatchConflict(Exception):
    """Two observations in one batch affect the same statement, so they must commit separately."""


async def store_proposals(
    uow: UnitOfWork,
    given: Sequence[ObservationProposals],
    rules: Mapping[str, ScopeRules] | None = None,
) -> list[UUID]:
    """Store the proposals, run the gates, and return the ids of their statements.

    The caller holds their scopes' locks. It may have read the `rules` of their paths already.
    """
    owned = await assign_owners(uow, [each.proposals for each in given])
    observations = [
        replace(each, proposals=_merge_repeats(proposals))
        for each, proposals in zip(given, owned, strict=True)
    ]
    proposals = sorted((p for o in observations for p in o.proposals), key=attrgetter("identity"))
    if len({proposal.identity for proposal in proposals}) < len(proposals):
        raise BatchConflict
    rules = rules or await load_rules_by_path(uow, {each.scope_path for each in observations})
    stored = await _insert_or_lock(uow, observations, proposals, rules)
    new_ids = [each.knowledge.id for each in proposals if each.identity not in stored]
    if not (repeats := [each for each in proposals if each.identity in stored]):
        return new_ids
    if len(observations) > 1 and any(k.is_input or k.replaced_by for k in stored.values()):
        raise BatchConflict
    if await release_identities(uow, [(stored[p.identity], p.knowledge) for p in repeats]):
        unstored = {p.knowledge.id for p in chain(*owned) if p.identity in stored}
        rest = [
            replace(each, proposals=[p for p in each.proposals if p.knowledge.id in unstored])
            for each in given
        ]
        return new_ids + await store_proposals(uow, rest, rules)
    rows = [row for p in repeats for row in _provenance(p, stored[p.identity].id)]
    # A proposal with no new source is a replay, or comes from an overlapping window.
    with_new_source = set(await uow.insert_returning(UPSERT_PROVENANCE, rows))
    journal = Journal(uow, observations[0].actor)
    supported = {identity: k for identity, k in stored.items() if k.id in with_new_source}
    await _pass_gates(journal, observations, supported, rules)
    await journal.flush()
    return new_ids + [each.id for each in stored.values()]


async def _insert_or_lock(
    uow: UnitOfWork,
    observations: Sequence[ObservationProposals],
    proposals: Sequence[Proposal],
    rules: Mapping[str, ScopeRules],
) -> dict[bytes, Knowledge]:
    """Store the new ones in their final state. Return the statements that the others repeat.

    The proposals are sorted by identity, which is the order in which rows are locked.
    """
    drafts = DraftJournal(uow, observations[0].actor)
    await _pass_gates(drafts, observations, {p.identity: p.knowledge for p in proposals}, rules)
    texts = [
        {name: getattr(each, name) for name in TEXT_COLUMNS} | {"id": each.knowledge.id}
        for each in proposals
    ]
    provenance = [row for each in proposals for row in _provenance(each, each.knowledge.id)]
    return await drafts.insert(texts, provenance)


async def _pass_gates(
    journal: Journal,
    observations: Sequence[ObservationProposals],
    statements: Mapping[bytes, Knowledge],
    rules: Mapping[str, ScopeRules],
) -> None:
    """Add each proposal's support to the statement with its identity, if that is among these."""
    for observation in observations:
        journal.attribute_to(observation.actor, observation.refresh_bucket)
        gatekeeper = Gatekeeper(journal, rules[observation.scope_path])
        new = [(k, p) for p in observation.proposals if (k := statements.get(p.identity))]
        await _add_support(gatekeeper, observation.id, new)


async def _add_support(
    gatekeeper: Gatekeeper, observation_id: UUID, new: Sequence[tuple[Knowledge, Proposal]]
) -> None:
    journal, supported = gatekeeper.journal, []
    for stored, proposal in new:
        before = journal.apply_dates(stored)
        action = "proposed" if before.state is State.PROPOSED else "merged"
        journal.record_change(before, action, {"observation_id": observation_id})
        after = gatekeeper.add_support(before, proposal.knowledge)
        if before.state is State.PROPOSED and before.expires_at:  # placing it drops a past date
            after = journal.apply_dates(journal.stage(replace(after, expires_at=before.expires_at)))
        supported.append((after, proposal.knowledge))
    # This comes last, because a successor may be among the proposals too.
    for knowledge, support in supported:
        await propagate_support(gatekeeper, knowledge, support)


def _merge_repeats(proposals: Sequence[Proposal]) -> list[Proposal]:
    """Combine one observation's proposals that have the same identity."""
    by_identity: dict[bytes, Proposal] = {}
    for proposal in proposals:
        if earlier := by_identity.get(proposal.identity):
            spans = {source: span for source, span in earlier.citations.items() if span}
            proposal = replace(
                earlier,
                citations={**earlier.citations, **proposal.citations, **spans},
                knowledge=merge_support(earlier.knowledge, proposal.knowledge),
            )
        by_identity[proposal.identity] = proposal
    return list(by_identity.values())


def _provenance(proposal: Proposal, knowledge_id: UUID) -> list[dict[str, object]]:
    return [
        {
            **producer_values(proposal.producer),
            "knowledge_id": knowledge_id,
            "observation_id": source_id,
            "document_id": proposal.document_id,
            "span_start": span and span[0],
            "span_end": span and span[1],
        }
        for source_id, span in proposal.citations.items()
    ]
