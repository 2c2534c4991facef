"""One pass: the gate, a working set, the model with no connection held, and governance's commit."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, takewhile
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_DREAM
from memhouse.governance.v1 import dream_pb2 as pb
from memhouse.governance.v1 import explanation_pb2, knowledge_pb2
from memhouse_extraction.dream.backlog import Backlog, read_backlog
from memhouse_extraction.dream.reasoning import Aliased, Reasoner
from memhouse_extraction.dream.skip_policy import DreamLimits, is_superseded, reason_to_skip
from memhouse_extraction.dream.synthesis import SYNTHESIS, has_two_sources
from memhouse_extraction.dream.update import UPDATE
from memhouse_extraction.dream.working_set import (
    Statement,
    nearest_to,
    read_around,
    read_statements,
    within,
)
from memhouse_jobs import leases
from memhouse_jobs.dream_runs import ChangeCursor, DreamTrigger
from memhouse_jobs.leases import Outcome
from memhouse_models.chat import MARGIN_TOKENS
from memhouse_models.endpoints import Endpoint, ModelRole
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.usage_meter import CallOrigin
from memhouse_rpc.wire_values import enum_number
from memhouse_store.legacy import Rows
from memhouse_workers.job_failures import GiveUp, LimitedRetry, Snooze, is_last_try
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

PROMPT_BYTES = 2200  # the instructions, the schema and a short repair
SMALLER_AFTER_A_STRIKE = 4
MOST_OWNERS = 4  # in one pass. Each has calls of their own, and they all share its deadline.


@dataclass(frozen=True)
class Dreaming:
    deps: Dependencies
    gateway: ModelGateway
    bounds: DreamLimits
    synthesis: bool
    output_tokens: int

    async def run(self, job: Job) -> Outcome | None:
        job.require(PERMISSION_DREAM)
        try:
            return await self._pass(job)
        except ModelFailure as failure:
            raise failure.as_job_failure() from None

    async def _pass(self, job: Job) -> Outcome | None:
        account_id, bounds = job.caller.account_id, self.bounds
        endpoint = await self.gateway.endpoint(account_id, ModelRole.DREAM_REASONER)
        has_model = endpoint.provider != "local"
        async with self.deps.store.unit_of_work(account_id, erasure_lock=True, lookups=True) as uow:
            run = await leases.locked_run(uow, job.claim.lease)
            most = max(bounds.min_changes, bounds.max_delta + 1)
            backlog = await read_backlog(uow, run.scope_id, most, costs=has_model)
        if backlog is None:
            return {"decision": "skipped", "reason": "no_changes"}
        if ending := self._gate(DreamTrigger.of(run.arguments), backlog, run.outcome):
            return ending
        smaller = bounds.max_delta // SMALLER_AFTER_A_STRIKE**job.claim.failures
        size = 1 if is_last_try(job.claim) else max(smaller, 1)
        delta, request = backlog.changes[:size], pb.CommitPassRequest(needs_model=not has_model)
        if has_model:
            delta = await self._reason_in_time(job, endpoint, run.scope_id, delta, request)
        request.after.CopyFrom(pb.Cursor(**backlog.watermark.fields))
        request.through.CopyFrom(
            pb.Cursor(**ChangeCursor(delta[-1].changed_at, delta[-1].id).fields)
        )
        request.partial = len(delta) < len(backlog.changes)
        request.delta_ids.extend(str(change.id) for change in delta)
        await self.deps.channels.call(request, pb.CommitPassResponse, job.token)
        return None

    def _gate(self, trigger: DreamTrigger, backlog: Backlog, so_far: Outcome) -> Outcome | None:
        """The outcome of a run that ends here. One that has made passes keeps their counts."""
        if is_superseded(trigger, backlog.unrest):
            return so_far or {"decision": "superseded"}
        if (reason := reason_to_skip(self.bounds, trigger, backlog.unrest)) is None:
            return None
        if reason == "too_soon" and trigger.generation:  # no other run would come within the hour
            waited = backlog.unrest.since_last_pass or timedelta()
            raise Snooze((self.bounds.interval - waited).total_seconds())
        if so_far and reason == "no_changes":
            return so_far
        return {
            "decision": "skipped",
            "changes": backlog.unrest.changes,
            **so_far,
            "reason": reason,
        }

    async def _reason_in_time(
        self,
        job: Job,
        endpoint: Endpoint,
        scope_id: UUID,
        delta: Rows,
        request: pb.CommitPassRequest,
    ) -> Rows:
        """Add the findings to the request. Return as much of the delta as there was room for."""
        clock = asyncio.get_running_loop().time
        output_tokens = endpoint.reserve(self.output_tokens)
        deadline, purpose = clock() + self.bounds.max_seconds, CallOrigin.of(job.claim.lease)
        reasoner = Reasoner(self.gateway, endpoint, purpose, output_tokens, deadline)
        room = endpoint.context_tokens - output_tokens - MARGIN_TOKENS - PROMPT_BYTES
        try:
            async with asyncio.timeout_at(deadline):
                delta, sets = await self._working_sets(job, scope_id, delta, room)
            request.working_set_ids.extend(dict.fromkeys(str(each.id) for each in chain(*sets)))
            for statements in sets:
                await _update(reasoner, statements, request)
                if self.synthesis:
                    await _synthesise(reasoner, statements, request)
        except (TimeoutError, ModelFailure) as failure:
            if clock() >= deadline:
                raise LimitedRetry("deadline_exceeded", "repairable") from None
            # Or one statement that a content filter stops would hold its scope up for good.
            is_declined = isinstance(failure, ModelFailure) and failure.error_class == "refused"
            if not (is_declined and is_last_try(job.claim)):
                raise
            request.declined = True
        return delta

    async def _working_sets(
        self, job: Job, scope_id: UUID, delta: Rows, room: int
    ) -> tuple[Rows, list[list[Statement]]]:
        """One for each owner, so that no call shows two people's private statements together.

        A statement that has only gained sources since a model saw it is not asked about.
        """
        store, account_id = self.deps.store, job.caller.account_id
        async with store.unit_of_work(account_id, lookups=True) as uow:
            unseen = [change.id for change in delta if not change.examined]
            wanted = await read_statements(uow, scope_id, unseen, is_new=True)
        taken = _first_to_fit(wanted, room // 2)
        if wanted and not taken:
            raise GiveUp("oversized")
        sets = []
        for new in taken.values():
            nearest = await nearest_to(self.deps.channels, job, new)
            async with store.unit_of_work(account_id, lookups=True) as uow:
                around = await read_around(uow, scope_id, new, nearest)
            sets.append(within([*new, *around], room)[: self.bounds.max_working_set])
        left_out = {each.id for each in wanted[sum(map(len, taken.values())) :]}
        return list(takewhile(lambda change: change.id not in left_out, delta)), sets


def _first_to_fit(statements: Sequence[Statement], room: int) -> dict[UUID | None, list[Statement]]:
    """The first statements by their owners, each of whom has so many bytes."""
    taken: dict[UUID | None, list[Statement]] = {}
    for each in statements:
        own = [*taken.get(each.owner_id, ()), each]
        if len({*taken, each.owner_id}) > MOST_OWNERS or sum(k.size for k in own) > room:
            break
        taken[each.owner_id] = own
    return taken


def _aliased(statements: Sequence[Statement]) -> Aliased:
    return {f"k{enum_number}": each for enum_number, each in enumerate(statements, 1)}


def _owners_own(statements: Sequence[Statement]) -> set[UUID]:
    """A finding must rest on one of these, or a private call would change what everybody reads."""
    return {each.id for each in statements if each.owner_id == statements[0].owner_id}


async def _update(
    reasoner: Reasoner, statements: Sequence[Statement], request: pb.CommitPassRequest
) -> None:
    if len(statements) < 2:
        return
    found = await reasoner.ask(UPDATE, _aliased(statements))
    own = _owners_own(statements)
    edges = [edge for edge in found.items if own & {edge.from_id, edge.to_id}]
    for from_id, to_id, relation in edges:
        named = enum_number(explanation_pb2.Relation, relation)
        request.edges.add(from_id=str(from_id), to_id=str(to_id), relation=named)
    refused = request.refused + found.refused + len(found.items) - len(edges)
    request.MergeFrom(pb.CommitPassRequest(edge_producer=found.producer, refused=refused))


async def _synthesise(
    reasoner: Reasoner, statements: Sequence[Statement], request: pb.CommitPassRequest
) -> None:
    if not has_two_sources(holding := [each for each in statements if not each.is_outdated]):
        return
    found = await reasoner.ask(SYNTHESIS, _aliased(holding))
    own = _owners_own(statements)
    deductions = [each for each in found.items if own.intersection(each.input_ids)]
    for each in deductions:
        request.deductions.add(
            statement=each.statement,
            input_ids=sorted(map(str, each.input_ids)),
            kind=enum_number(knowledge_pb2.Kind, each.kind),
            sensitivity=enum_number(knowledge_pb2.Sensitivity, each.sensitivity),
        )
    refused = request.refused + found.refused + len(found.items) - len(deductions)
    request.MergeFrom(pb.CommitPassRequest(deduction_producer=found.producer, refused=refused))
