"""One dream-time pass over a scope: check that it is due, ask the model, have governance commit.

A pass takes the oldest changes after the watermark (its delta), and shows them to the model with
related statements (the working set). No database connection is held during a model call.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, compress, takewhile
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_DREAM
from memhouse.governance.v1 import dream_pb2 as pb
from memhouse.governance.v1 import explanation_pb2, knowledge_pb2
from memhouse_extraction.commit_request import replacement_message
from memhouse_extraction.dream.backlog import Backlog, Change, read_backlog
from memhouse_extraction.dream.reasoner import Reasoner, StatementsByAlias
from memhouse_extraction.dream.relations import RELATIONS
from memhouse_extraction.dream.replacements import Contradiction, find_replacements
from memhouse_extraction.dream.skip_policy import DreamLimits, is_superseded, reason_to_skip
from memhouse_extraction.dream.synthesis import SYNTHESIS, Deduction, has_two_sources
from memhouse_extraction.dream.working_set import (
    WorkingStatement,
    find_nearest,
    fit_to_size,
    read_related,
    read_statements,
)
from memhouse_extraction.llm.verifier import account_verifier
from memhouse_jobs import leases
from memhouse_jobs.dream_runs import ChangeCursor, DreamTrigger
from memhouse_jobs.leases import Outcome
from memhouse_models.endpoints import Endpoint, ModelRole
from memhouse_models.failures import ModelFailure
from memhouse_models.gateway import ModelGateway
from memhouse_models.prompt import MARGIN_TOKENS
from memhouse_models.usage_meter import CallOrigin
from memhouse_rpc.wire_values import enum_number
from memhouse_workers.job_failures import GiveUp, LimitedRetry, Snooze, is_last_try
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

PROMPT_TOKENS = 900  # the instructions, the schema and a short repair
DELTA_DIVISOR_PER_FAILURE = 4
MAX_OWNERS = 4  # in one pass: each needs separate model calls, all within the pass's deadline


@dataclass(frozen=True)
class DreamRunner:
    """Handles `dream` jobs."""

    deps: Dependencies
    gateway: ModelGateway
    limits: DreamLimits
    synthesis: bool
    output_tokens: int

    async def run(self, job: Job) -> Outcome | None:
        job.require(PERMISSION_DREAM)
        try:
            return await self._run_pass(job)
        except ModelFailure as failure:
            raise failure.as_job_failure() from None

    async def _run_pass(self, job: Job) -> Outcome | None:
        account_id, limits = job.caller.account_id, self.limits
        endpoint = await self.gateway.endpoint(account_id, ModelRole.DREAM_REASONER)
        has_model = endpoint.provider != "local"
        async with self.deps.store.unit_of_work(
            account_id, erasure_lock=True, generic_plans=True
        ) as uow:
            run = await leases.locked_run(uow, job.claim.lease)
            limit = max(limits.min_changes, limits.max_delta + 1)
            backlog = await read_backlog(uow, run.scope_id, limit, spends_tokens=has_model)
        if backlog is None:
            return {"decision": "skipped", "reason": "no_changes"}
        if skipped := self._skip_outcome(DreamTrigger.of(run.arguments), backlog, run.outcome):
            return skipped
        reduced = limits.max_delta // DELTA_DIVISOR_PER_FAILURE**job.claim.failures
        size = 1 if is_last_try(job.claim) else max(reduced, 1)
        delta, request = backlog.changes[:size], pb.CommitPassRequest(needs_model=not has_model)
        deadline = asyncio.get_running_loop().time() + limits.max_seconds
        if has_model:
            delta = await self._reason(job, endpoint, run.scope_id, delta, request, deadline)
        await self._add_replacements(job, [change.id for change in delta], request, deadline)
        request.after.CopyFrom(pb.Cursor(**backlog.watermark.fields))
        request.through.CopyFrom(
            pb.Cursor(**ChangeCursor(delta[-1].changed_at, delta[-1].id).fields)
        )
        request.partial = len(delta) < len(backlog.changes)
        request.delta_ids.extend(str(change.id) for change in delta)
        await self.deps.channels.call(request, pb.CommitPassResponse, job.token)
        return None

    async def _add_replacements(
        self, job: Job, delta_ids: list[UUID], request: pb.CommitPassRequest, deadline: float
    ) -> None:
        """The verifier decides even if the reasoner is `local`: it may have refused them before."""
        origin = CallOrigin.of(job.claim.lease)
        verifier = await account_verifier(self.gateway, origin, deadline)
        contradictions = [
            Contradiction(UUID(edge.from_id), UUID(edge.to_id))
            for edge in request.edges
            if edge.relation == explanation_pb2.RELATION_CONTRADICTS
        ]
        found = await find_replacements(
            self.deps.store, origin.account_id, delta_ids, contradictions, verifier
        )
        request.replacements.extend(map(replacement_message, found))

    def _skip_outcome(
        self, trigger: DreamTrigger, backlog: Backlog, earlier: Outcome
    ) -> Outcome | None:
        """The run's outcome if no pass is due, else None. It keeps earlier passes' counts."""
        if is_superseded(trigger, backlog.activity):
            return earlier or {"decision": "superseded"}
        if (reason := reason_to_skip(self.limits, trigger, backlog.activity)) is None:
            return None
        if reason == "too_soon" and trigger.generation:  # no other run would come within the hour
            waited = backlog.activity.since_last_pass or timedelta()
            raise Snooze((self.limits.interval - waited).total_seconds())
        if earlier and reason == "no_changes":
            return earlier
        return {
            "decision": "skipped",
            "changes": backlog.activity.changes,
            **earlier,
            "reason": reason,
        }

    async def _reason(
        self,
        job: Job,
        endpoint: Endpoint,
        scope_id: UUID,
        delta: list[Change],
        request: pb.CommitPassRequest,
        deadline: float,
    ) -> list[Change]:
        """Add the model's findings to the request, and return the part of the delta that fitted."""
        loop_time = asyncio.get_running_loop().time
        output_tokens = endpoint.reserve(self.output_tokens)
        origin = CallOrigin.of(job.claim.lease)
        reasoner = Reasoner(self.gateway, endpoint, origin, output_tokens, deadline)
        max_tokens = endpoint.context_tokens - output_tokens - MARGIN_TOKENS - PROMPT_TOKENS
        try:
            async with asyncio.timeout_at(deadline):
                delta, sets = await self._working_sets(job, scope_id, delta, max_tokens)
            request.working_set_ids.extend(dict.fromkeys(str(each.id) for each in chain(*sets)))
            for statements in sets:
                await _find_relations(reasoner, statements, request)
                if self.synthesis:
                    await _find_deductions(reasoner, statements, request)
        except (TimeoutError, ModelFailure) as failure:
            if loop_time() >= deadline:
                raise LimitedRetry("deadline_exceeded", "repairable") from None
            # On the last try, move the watermark past a refusal. Otherwise one statement that a
            # content filter rejects would block its scope forever.
            is_declined = isinstance(failure, ModelFailure) and failure.error_class == "refused"
            if not (is_declined and is_last_try(job.claim)):
                raise
            request.declined = True
        return delta

    async def _working_sets(
        self, job: Job, scope_id: UUID, delta: list[Change], max_tokens: int
    ) -> tuple[list[Change], list[list[WorkingStatement]]]:
        """Return the part of the delta that fits, and one working set for each owner in it.

        Separate sets keep two people's private statements out of the same model call. A statement
        that has only gained sources since a model saw it is not asked about again.
        """
        store, account_id = self.deps.store, job.caller.account_id
        async with store.unit_of_work(account_id, generic_plans=True) as uow:
            unseen = [change.id for change in delta if not change.examined]
            candidates = await read_statements(uow, scope_id, unseen, is_new=True)
        taken = _group_by_owner(candidates, max_tokens // 2)
        if candidates and not taken:
            raise GiveUp("oversized")
        sets = []
        for new in taken.values():
            nearest = await find_nearest(self.deps.channels, job, new)
            async with store.unit_of_work(account_id, generic_plans=True) as uow:
                related = await read_related(uow, scope_id, new, nearest)
            sets.append(fit_to_size([*new, *related], max_tokens)[: self.limits.max_working_set])
        left_out = {each.id for each in candidates[sum(map(len, taken.values())) :]}
        return list(takewhile(lambda change: change.id not in left_out, delta)), sets


def _group_by_owner(
    statements: Sequence[WorkingStatement], max_tokens: int
) -> dict[UUID | None, list[WorkingStatement]]:
    """Group statements in order, until there are too many owners or a group is too large."""
    taken: dict[UUID | None, list[WorkingStatement]] = {}
    for each in statements:
        own = [*taken.get(each.owner_id, ()), each]
        if len({*taken, each.owner_id}) > MAX_OWNERS or sum(k.tokens for k in own) > max_tokens:
            break
        taken[each.owner_id] = own
    return taken


def _by_alias(statements: Sequence[WorkingStatement]) -> StatementsByAlias:
    return {f"k{number}": each for number, each in enumerate(statements, 1)}


def _owned_ids(statements: Sequence[WorkingStatement]) -> set[UUID]:
    """The ids of the statements that belong to the working set's owner.

    A finding must involve one of them. Otherwise a call that saw private statements could change
    shared ones, which everybody reads.
    """
    return {each.id for each in statements if each.owner_id == statements[0].owner_id}


async def _find_relations(
    reasoner: Reasoner, statements: Sequence[WorkingStatement], request: pb.CommitPassRequest
) -> None:
    if len(statements) < 2:
        return
    found = await reasoner.ask(RELATIONS, _by_alias(statements))
    own = _owned_ids(statements)
    edges = [edge for edge in found.items if own & {edge.from_id, edge.to_id}]
    for from_id, to_id, relation in edges:
        named = enum_number(explanation_pb2.Relation, relation)
        request.edges.add(from_id=str(from_id), to_id=str(to_id), relation=named)
    refused = request.refused + found.refused + len(found.items) - len(edges)
    request.MergeFrom(pb.CommitPassRequest(edge_producer=found.producer, refused=refused))


async def _verified(reasoner: Reasoner, deductions: list[Deduction]) -> list[Deduction]:
    """Those that the verifier finds to follow from their inputs."""
    if not deductions:
        return []
    verifier = await account_verifier(reasoner.gateway, reasoner.origin, reasoner.deadline)
    return list(compress(deductions, await verifier.judge([each.claim for each in deductions])))


async def _find_deductions(
    reasoner: Reasoner, statements: Sequence[WorkingStatement], request: pb.CommitPassRequest
) -> None:
    if not has_two_sources(current := [each for each in statements if not each.is_outdated]):
        return
    found = await reasoner.ask(SYNTHESIS, _by_alias(current))
    own = _owned_ids(statements)
    deductions = await _verified(
        reasoner, [d for d in found.items if own.intersection(d.input_ids)]
    )
    for each in deductions:
        request.deductions.add(
            statement=each.statement,
            input_ids=sorted(map(str, each.input_ids)),
            kind=enum_number(knowledge_pb2.Kind, each.kind),
            sensitivity=enum_number(knowledge_pb2.Sensitivity, each.sensitivity),
        )
    refused = request.refused + found.refused + len(found.items) - len(deductions)
    request.MergeFrom(pb.CommitPassRequest(deduction_producer=found.producer, refused=refused))
