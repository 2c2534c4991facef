"""Finds the verdict on each statement of one page, trying one source of each at a time."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from uuid import UUID

from memhouse.governance.v1 import verification_pb2 as pb
from memhouse_extraction.llm.claims import Claim
from memhouse_extraction.llm.verifier import Verifier
from memhouse_extraction.stored_verification.claims import (
    has_masked_words,
    read_claims,
    read_deduction,
)
from memhouse_extraction.stored_verification.unchecked import MAX_SOURCES, Source, Unchecked
from memhouse_extraction.stored_verification.verdicts import judge
from memhouse_extraction.validation import is_restatement, is_verbatim
from memhouse_jobs import leases
from memhouse_store.sql import Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.job_failures import Snooze
from memhouse_workers.runner import Job
from memhouse_workers.service import Dependencies

GROUP_SIZE = 20  # statements that are read, judged and committed together
BUDGET_RECHECK_SECONDS = 60

IS_SHARE_SPENT = Statement(
    "SELECT FROM admin.published_budget WHERE tokens_today >= daily_tokens * :share ::float8"
)

Case = tuple[Unchecked, Source]


def _has_sources_words(claim: Claim) -> bool:
    turn, span = claim.citations[0].turn, claim.citations[0].span
    return span is not None and is_restatement(claim.statement, turn, span, claim.window)


@dataclass
class PageCheck:
    """One attempt's work. It commits each group's verdicts, so a retry pays only for the rest."""

    deps: Dependencies
    job: Job
    verifier: Verifier | None  # None with the local provider
    budget_share: float  # calls stop at this share of the day's tokens; extraction gets the rest
    preview: bool
    counts: Counter[str] = field(default_factory=Counter)  # those that governance does not keep
    kept_ids: list[str] = field(default_factory=list)
    _settled: set[UUID] = field(default_factory=set)
    _refusals: Counter[UUID] = field(default_factory=Counter)

    async def check(self, page: Sequence[Unchecked]) -> None:
        for number in range(MAX_SOURCES):
            pending = [each for each in page if each.id not in self._settled]
            cases = [(each, each.sources[number]) for each in pending if each.sources[number:]]
            for group in _by_conversation(cases):
                async with self._reading() as uow:
                    claims = await read_claims(uow, group)
                await self._decide([each for each, _ in group], claims)
        for each in page:  # deductions come last, because their inputs must be checked first
            if each.is_deduction and self.verifier:
                async with self._reading() as uow:
                    claim = await read_deduction(uow, each, preview=self.preview)
                await self._decide([each], {each.id: claim} if claim else {})
        self.counts["undecided"] = len(page) - len(self._settled)

    @asynccontextmanager
    async def _reading(self) -> AsyncIterator[UnitOfWork]:
        """Text is read just before it is sent, so that a new mask or an erasure applies to it."""
        async with self.deps.store.unit_of_work(self.job.caller.account_id) as uow:
            await leases.require_held(uow, self.job.claim.lease)
            spends_tokens = self.verifier and not self.preview
            if spends_tokens and await uow.exists(IS_SHARE_SPENT, share=self.budget_share):
                raise Snooze(BUDGET_RECHECK_SECONDS, "budget_reserved")
            yield uow

    async def _decide(self, statements: Sequence[Unchecked], claims: Mapping[UUID, Claim]) -> None:
        readable = [each for each in statements if each.id in claims]
        verbatim = [k.id for k in readable if not k.is_deduction and self._restates(claims[k.id])]
        asked = [each for each in readable if each.id not in verbatim and self.verifier]
        if self.preview:
            self._estimate(verbatim, {each.id: claims[each.id] for each in asked})
            return
        verified: list[UUID] = []
        refused = []
        verdicts = (
            await judge(self.verifier, [claims[k.id] for k in asked]) if self.verifier else []
        )
        for each, is_supported in zip(asked, verdicts, strict=True):
            if is_supported:
                is_as_said = not each.is_deduction and _has_sources_words(claims[each.id])
                (verbatim if is_as_said else verified).append(each.id)
            elif is_supported is not None and not has_masked_words(claims[each.id]):
                self._refusals[each.id] += 1
                if self._refusals[each.id] >= len(each.sources) and not each.has_more_sources:
                    refused.append(each.id)
        await self._commit(verbatim, verified, refused)

    def _restates(self, claim: Claim) -> bool:
        source, has_verifier = claim.citations[0], self.verifier is not None
        if source.span is None or has_masked_words(claim):
            return False
        return is_verbatim(
            claim.statement, source.turn, source.span, claim.window, cautious=has_verifier
        )

    def _estimate(self, verbatim: Sequence[UUID], asked: Mapping[UUID, Claim]) -> None:
        self._settled.update(verbatim)
        self.counts.update(verbatim=len(verbatim))
        if self.verifier and asked:
            prompts = self.verifier.prompts(list(asked.values()))
            tokens = sum(prompt.estimated_tokens for prompt in prompts)
            self._settled.update(asked)
            self.counts.update(to_verify=len(asked), calls=len(prompts), input_tokens=tokens)

    async def _commit(
        self, verbatim: Sequence[UUID], verified: Sequence[UUID], refused: Sequence[UUID]
    ) -> None:
        if not (verbatim or verified or refused):
            return
        request = pb.CommitVerdictsRequest(
            verbatim_ids=map(str, verbatim),
            verified_ids=map(str, verified),
            refused_ids=map(str, refused),
        )
        response = await self.deps.channels.call(request, pb.CommitVerdictsResponse, self.job.token)
        self.kept_ids += response.kept_ids
        self._settled.update(verbatim, verified, refused)


def _by_conversation(cases: Sequence[Case]) -> Iterator[list[Case]]:
    """Each group is from one session or one section, so no prompt has two conversations."""
    groups: defaultdict[object, list[Case]] = defaultdict(list)
    for each, source in cases:
        groups[source.session_id or (source.observation_id, source.section)].append((each, source))
    for group in groups.values():
        for at in range(0, len(group), GROUP_SIZE):
            yield group[at : at + GROUP_SIZE]
