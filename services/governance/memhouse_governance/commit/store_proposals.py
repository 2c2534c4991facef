"""Stores proposals, merges repeats with what is there, and passes them through the gates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from uuid import UUID

from memhouse.governance.v1.explanation_pb2 import Producer
from memhouse_governance.commit.ownership import with_owners
from memhouse_governance.commit.read_proposals import Proposal
from memhouse_governance.gates.gatekeeper import Gatekeeper
from memhouse_governance.gates.rules import rules_at_each
from memhouse_governance.knowledge.journal import Journal
from memhouse_governance.knowledge.statement import Knowledge, merged
from memhouse_governance.knowledge.states import State
from memhouse_governance.knowledge.successors import hand_on
from memhouse_jobs.runs import RefreshBucket
from memhouse_store.bulk_insert import BulkInsert
from memhouse_store.unit_of_work import UnitOfWork

OF_PROPOSAL = {
    "identity": "bytea",
    "statement": "text",
    "relevant_from": "timestamptz",
    "relevant_until": "timestamptz",
    "utc_offset": "integer",
}
OF_PRODUCER = tuple(Producer.DESCRIPTOR.fields_by_name)
OF_KNOWLEDGE = {
    "id": "uuid",
    "scope_id": "uuid",
    "subject_id": "uuid",
    "owner_id": "uuid",
    "kind": "text",
    "target": "text",
    "sensitivity": "text",
    "evidence": "text",
    "confidence": "float8",
    "said_at": "timestamptz",
    "last_said_at": "timestamptz",
}
# The update changes nothing. It locks and returns a statement that is already there.
PROPOSE = BulkInsert(
    "governance.knowledge AS k",
    "ON CONFLICT (identity, account_id) DO UPDATE SET state = k.state RETURNING k.*",
    **OF_PROPOSAL,
    **OF_KNOWLEDGE,
)
ADD_PROVENANCE = BulkInsert(
    "governance.provenance AS p",
    "ON CONFLICT (account_id, knowledge_id, observation_id) DO UPDATE "
    "SET span_start = excluded.span_start, span_end = excluded.span_end, basis = 'extracted' "
    "WHERE (p.span_start IS NULL OR p.basis IN ('merged', 'repeated')) "
    "AND excluded.span_start IS NOT NULL RETURNING knowledge_id",
    knowledge_id="uuid",
    observation_id="uuid",
    document_id="uuid",
    span_start="integer",
    span_end="integer",
    **dict.fromkeys(OF_PRODUCER, "text"),
)


async def lock_scope(uow: UnitOfWork, scope_id: UUID, *, alone: bool) -> None:
    """A writer that cannot lock all its statements in one sorted pass takes the scope alone."""
    await uow.lock(scope_id, shared=not alone)


@dataclass(frozen=True, slots=True)
class Observed:
    """What one observation proposes."""

    id: UUID
    actor: str
    scope_path: str
    proposals: Sequence[Proposal]
    burst: RefreshBucket


class Entangled(Exception):
    """What one observation does would bear on another, so their group must be split."""


async def govern(uow: UnitOfWork, observations: Sequence[Observed]) -> None:
    owned = await with_owners(uow, [each.proposals for each in observations])
    observations = [
        replace(each, proposals=_distinct(proposals))
        for each, proposals in zip(observations, owned, strict=True)
    ]
    proposals = sorted((p for o in observations for p in o.proposals), key=attrgetter("identity"))
    if len({proposal.identity for proposal in proposals}) < len(proposals):
        raise Entangled
    rules = await rules_at_each(uow, {each.scope_path for each in observations})
    stored = await _lock_or_add(uow, proposals)
    if len(observations) > 1 and any(k.is_input or k.replaced_by for k in stored.values()):
        raise Entangled
    gained = await _add_provenance(uow, proposals, stored)
    journal = Journal(uow, observations[0].actor)
    for observed in observations:
        journal.turn_to(observed.actor, observed.burst)
        gatekeeper = Gatekeeper(journal, rules[observed.scope_path])
        # The others are replays, or come from overlapping windows.
        new = [(k, p) for p in observed.proposals if (k := stored[p.identity]).id in gained]
        await _support(gatekeeper, observed.id, new)
    await journal.write()


async def _support(
    gatekeeper: Gatekeeper, observation_id: UUID, new: Sequence[tuple[Knowledge, Proposal]]
) -> None:
    journal, supported = gatekeeper.journal, []
    for stored, proposal in new:
        before = journal.up_to_date(stored)
        action = "proposed" if before.state is State.PROPOSED else "merged"
        journal.change(before, action, {"observation_id": observation_id})
        supported.append((gatekeeper.add_support(before, proposal.knowledge), proposal.knowledge))
    for knowledge, support in supported:  # last, as an heir may be among the proposals too
        await hand_on(gatekeeper, knowledge, support)


def _distinct(proposals: Sequence[Proposal]) -> list[Proposal]:
    found: dict[bytes, Proposal] = {}
    for proposal in proposals:
        if twin := found.get(proposal.identity):
            spans = {source: span for source, span in twin.citations.items() if span}
            proposal = replace(
                twin,
                citations={**twin.citations, **proposal.citations, **spans},
                knowledge=merged(twin.knowledge, proposal.knowledge),
            )
        found[proposal.identity] = proposal
    return list(found.values())


async def _lock_or_add(uow: UnitOfWork, proposals: Sequence[Proposal]) -> dict[bytes, Knowledge]:
    """The proposals are sorted by identity, which is the order in which rows are locked."""
    rows = [
        {name: getattr(proposal, name) for name in OF_PROPOSAL}
        | {name: getattr(proposal.knowledge, name) for name in OF_KNOWLEDGE}
        for proposal in proposals
    ]
    return {row.identity: Knowledge.of(row) for row in await uow.insert(PROPOSE, rows)}


async def _add_provenance(
    uow: UnitOfWork, proposals: Sequence[Proposal], stored: dict[bytes, Knowledge]
) -> set[UUID]:
    """Return the statements that gained any."""
    rows = [
        {name: getattr(proposal.producer, name) for name in OF_PRODUCER}
        | {
            "knowledge_id": stored[proposal.identity].id,
            "observation_id": source_id,
            "document_id": proposal.document_id,
            "span_start": span and span[0],
            "span_end": span and span[1],
        }
        for proposal in proposals
        for source_id, span in proposal.citations.items()
    ]
    return {row.knowledge_id for row in await uow.insert(ADD_PROVENANCE, rows)}
