"""The result of extracting one anchor, accumulated over a model's answer and its repairs."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError

from memhouse_extraction.candidate import Proposal
from memhouse_extraction.llm.contract import Contract
from memhouse_extraction.validation import Refusal
from memhouse_extraction.window import Window
from memhouse_workers.job_failures import JobFailure, LimitedRetry

MALFORMED = "malformed"
MALFORMED_ADVICE = "Give every field of a candidate, with one of its allowed values."
MAX_PROBLEMS = 10
MAX_QUOTED_CHARS = 200
STOP_WORDS = frozenset({"a", "an", "the", "is", "are", "has", "have", "been"})

# No rewording fixes these refusals. If they are all that is wrong beside valid proposals, the
# model is not asked for a repair.
UNREPAIRABLE = frozenset(
    {
        Refusal.QUESTION,
        Refusal.CHATTER,
        Refusal.QUOTED,
        Refusal.NOT_ASSERTED,
        Refusal.MACHINE,
    }
)


@dataclass(frozen=True, slots=True)
class Producer:
    """The model and prompt that made a proposal, as its provenance records them."""

    provider: str
    model: str
    model_version: str
    prompt_version: str


@dataclass
class ExtractionResult:
    """One anchor's valid proposals, its refused candidates, and any failure."""

    producer: Producer | None = None
    proposals: list[Proposal] = field(default_factory=list)
    problems: list[dict[str, str]] = field(default_factory=list)  # to send in the next repair
    failure: JobFailure | None = None  # the latest; see `job_failure`
    _refused: dict[str, str] = field(default_factory=dict)  # each distinct candidate's reason

    @property
    def refused(self) -> dict[str, int]:
        """How many distinct candidates were refused for each reason."""
        return dict(Counter(self._refused.values()))

    @property
    def job_failure(self) -> JobFailure | None:
        """The failure that ends the job's attempt. There is none if any proposal is valid."""
        return None if self.proposals else self.failure

    def add(self, candidate: object, checked: Proposal | Refusal) -> None:
        if isinstance(checked, Refusal):
            self._refused[repr(candidate)] = checked.value
        else:
            self.proposals.append(checked)

    def add_answer(self, candidates: Sequence[object], window: Window, contract: Contract) -> None:
        """Validate the candidates of one answer. Proposals from earlier answers are kept."""
        problems, is_repairable = [], False
        earlier = set(map(_dedup_key, self.proposals))
        for fields in candidates:
            try:
                checked = contract.validate(fields, window)
            except ValidationError:
                self._refused[repr(fields)] = MALFORMED
                problems.append(_problem(fields, MALFORMED_ADVICE))
                is_repairable = True
                continue
            if isinstance(checked, Refusal) or _dedup_key(checked) not in earlier:
                self.add(fields, checked)
            # A model cannot supply a name that the Peer lacks, so that is not sent for repair.
            if isinstance(checked, Refusal) and checked is not Refusal.NAMELESS_SUBJECT:
                problems.append(_problem(fields, checked.advice))
                is_repairable |= checked not in UNREPAIRABLE
        self.problems = problems[:MAX_PROBLEMS] if is_repairable or not self.proposals else []
        self.failure = (
            LimitedRetry("invalid_answer", "terminal", self.refused) if problems else None
        )

    def fail(self, error_class: str, advice: str | None) -> None:
        """Record that a call gave no usable answer. With `advice`, a repair is asked for."""
        self.failure = LimitedRetry(error_class, "terminal", self.refused)
        self.problems = [*self.problems[:MAX_PROBLEMS], {"advice": advice}] if advice else []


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
