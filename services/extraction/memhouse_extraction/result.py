"""The result of extracting one anchor, accumulated over a model's answer and its repairs."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pydantic import ValidationError

from memhouse_extraction.candidate import Proposal, Support
from memhouse_extraction.changes.forgetting import forget_nominations
from memhouse_extraction.changes.proposals import as_own, in_known_words
from memhouse_extraction.changes.scorer.decision import Lead
from memhouse_extraction.llm.claims import Claim, forgetting_claim, proposed_replacement_claim
from memhouse_extraction.llm.contract import Contract
from memhouse_extraction.own_statement import Forgetting, OwnStatement, Replacement
from memhouse_extraction.validation.refusal import REPAIR_ADVICE, Refusal
from memhouse_extraction.window import Span, Window
from memhouse_workers.job_failures import JobFailure, LimitedRetry

MAX_REPAIRS = 2  # of a broken answer; a well-formed one with refused claims gets only one
MAX_PROBLEMS = 10
MAX_QUOTED_CHARS = 200
STOP_WORDS = frozenset({"a", "an", "the", "is", "are", "has", "have", "been"})

# These show that the model failed. Any other refusal is an ordinary outcome.
BROKEN = frozenset({Refusal.MALFORMED, Refusal.UNREADABLE})


class Producer(NamedTuple):
    """The model and prompt that made a proposal, as its provenance records them."""

    provider: str
    model: str
    model_version: str
    prompt_version: str


class Restatement(NamedTuple):
    """A proposal, and the known statement that says the same in other words."""

    proposal: Proposal
    known: OwnStatement


class Unverified(NamedTuple):
    """A claim for the verifier, and what is kept if it is supported."""

    claim: Claim
    finding: Proposal | Restatement | Replacement | Forgetting


class Answer(NamedTuple):
    """What a model answered for one anchor. Nothing in it is checked yet."""

    candidates: list[object]
    forget: list[object]


@dataclass
class ExtractionResult:
    """An anchor's or a passage's proposals, its refused candidates, and any failure."""

    producer: Producer | None = None
    proposals: list[Proposal] = field(default_factory=list)  # verbatim or verified
    replacements: list[Replacement] = field(default_factory=list)
    forgettings: list[Forgetting] = field(default_factory=list)
    forget_requests: list[Span] = field(default_factory=list)  # with or without a target
    leads: list[Lead] = field(default_factory=list)  # only from the `local` provider
    unverified: list[Unverified] = field(default_factory=list)
    early_verdicts: dict[tuple[str, str], bool] = field(default_factory=dict)  # by a pair's texts
    problems: list[dict[str, str]] = field(default_factory=list)  # to send in the next repair
    failure: JobFailure | None = None
    _refused: dict[str, str] = field(default_factory=dict)  # each distinct candidate's reason
    _had_well_formed_answer: bool = False

    @property
    def refused(self) -> dict[str, int]:
        """How many distinct candidates were refused for each reason."""
        return dict(Counter(self._refused.values()))

    def wants_repair(self, repairs_so_far: int) -> bool:
        limit = 1 if self._had_well_formed_answer else MAX_REPAIRS
        return bool(self.problems) and repairs_so_far < limit

    def add(self, candidate: object, checked: Proposal | Refusal, window: Window) -> None:
        if isinstance(checked, Refusal):
            self._refused[repr(candidate)] = checked.value
            return
        if checked.support:
            self.proposals.append(checked)
        else:
            self.unverified.append(
                Unverified(Claim(checked.statement, checked.citations, window), checked)
            )
        self.unverified += _nominations(checked, window)

    @property
    def all_proposals(self) -> list[Proposal]:
        pending = [each.finding for each in self.unverified if isinstance(each.finding, Proposal)]
        return [*self.proposals, *pending]

    def add_answer(self, answer: Answer, window: Window, contract: Contract, passage: Span) -> None:
        """Check one answer. What earlier answers gave is kept."""
        for span, targets in forget_nominations(answer.forget, window):
            if span not in self.forget_requests:
                self.forget_requests.append(span)
                asked = [Forgetting(target, span) for target in targets]
                self.unverified += [
                    Unverified(forgetting_claim(each, window), each) for each in asked
                ]
        refusals, earlier = [], set(map(_dedup_key, self.all_proposals))
        for fields in answer.candidates:
            try:
                checked = contract.validate(fields, window)
            except ValidationError:
                checked = Refusal.MALFORMED
            if isinstance(checked, Refusal):
                refusals.append((fields, checked))
            elif _dedup_key(checked) in earlier or _is_before(checked, window, passage):
                continue
            self.add(fields, checked, window)
        self.problems = [
            _problem(fields, REPAIR_ADVICE[refusal])
            for fields, refusal in refusals
            if refusal in REPAIR_ADVICE
        ][:MAX_PROBLEMS]
        self._had_well_formed_answer |= BROKEN.isdisjoint(refusal for _, refusal in refusals)
        if not self._had_well_formed_answer:
            self.failure = LimitedRetry("invalid_answer", "terminal", self.refused)

    def fail(self, failure: JobFailure, advice: str | None) -> None:
        """Record that a call gave no usable answer. With `advice`, a repair is asked for."""
        if isinstance(failure, LimitedRetry):
            failure = replace(failure, outcome=self.refused)
        self.failure = failure
        self.problems = [*self.problems[:MAX_PROBLEMS], {"advice": advice}] if advice else []

    def add_passage(self, passage: "ExtractionResult") -> None:
        """Take in a passage's final result. If it got no usable answer, the whole anchor fails."""
        self.producer = passage.producer or self.producer
        self.proposals += passage.proposals
        self.unverified += passage.unverified
        self.forget_requests += passage.forget_requests
        self._refused |= passage._refused
        is_usable = passage._had_well_formed_answer or passage.all_proposals
        if passage.failure and not is_usable:
            self.abandon(passage.failure)

    def abandon(self, failure: JobFailure) -> None:
        """Fail the anchor. It never completes with only some of its facts."""
        self.failure, self.proposals, self.unverified = failure, [], []

    def add_verdicts(self, verdicts: Sequence[bool]) -> None:
        """Keep the findings that the verifier confirmed. A proposal that it did not is refused."""
        for (claim, finding), is_supported in zip(self.unverified, verdicts, strict=True):
            if not is_supported:
                if isinstance(finding, Proposal):
                    self._refused[claim.statement] = Refusal.UNSUPPORTED.value
            elif isinstance(finding, Proposal):
                support: Support = "verbatim" if finding.is_restatement else "verified"
                self.proposals.append(replace(finding, support=support))
            elif isinstance(finding, Restatement):
                own_words = finding.proposal.statement
                others = [each for each in self.proposals if each.statement != own_words]
                self.proposals = [*others, in_known_words(*finding)]
            elif isinstance(finding, Replacement):
                self.replacements.append(finding)
            else:
                self.forgettings.append(finding)
        self.unverified = []


def _nominations(proposal: Proposal, window: Window) -> list[Unverified]:
    """The claims by which the verifier can confirm what the proposal replaces or restates."""
    if known := proposal.restates:
        return [
            Unverified(Claim(known.text, proposal.citations, window), Restatement(proposal, known))
        ]
    own = as_own(proposal, window) if proposal.replaces else None
    pairs = [Replacement.between(known, own) for known in proposal.replaces if own]
    return [Unverified(proposed_replacement_claim(pair, proposal, window), pair) for pair in pairs]


def _is_before(proposal: Proposal, window: Window, passage: Span) -> bool:
    """Whether its words were only shown as context, and so belong to an earlier passage."""
    spans = (c.span for c in proposal.citations if c.span and c.turn.id == window.anchor.id)
    return any(end <= passage[0] for _, end in spans)


def _dedup_key(proposal: Proposal) -> object:
    """A key that survives a repair's rewording, such as "keeps" to "is keeping"."""
    words = re.findall(r"\w+", proposal.statement.casefold())
    stems = {word[:4] if word.isascii() and word.isalpha() else word for word in words}
    spans = {(c.turn.id, c.span) for c in proposal.citations if c.span}
    return proposal.subject, frozenset(stems - STOP_WORDS), frozenset(spans)


def _problem(fields: object, advice: str) -> dict[str, str]:
    statement = fields.get("statement") if isinstance(fields, dict) else None
    quoted = statement[:MAX_QUOTED_CHARS] if isinstance(statement, str) else ""
    return {"statement": quoted, "advice": advice}
