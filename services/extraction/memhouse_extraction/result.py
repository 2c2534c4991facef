"""What has come of one anchor so far, over an answer and its repairs."""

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
MOST_PROBLEMS = 10
QUOTED_CHARS = 200
FILLERS = frozenset({"a", "an", "the", "is", "are", "has", "have", "been"})

# No rewording saves these, so they alone are not worth a repair.
BEYOND_REPAIR = frozenset(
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
    provider: str
    model: str
    model_version: str
    prompt_version: str


@dataclass
class ExtractionResult:
    producer: Producer | None = None
    proposals: list[Proposal] = field(default_factory=list)
    problems: list[dict[str, str]] = field(default_factory=list)  # for the next repair
    failure: JobFailure | None = None  # how the attempt ends, unless there are proposals
    _refused: dict[str, str] = field(default_factory=dict)  # each distinct candidate's reason

    @property
    def refused(self) -> dict[str, int]:
        return dict(Counter(self._refused.values()))

    @property
    def setback(self) -> JobFailure | None:
        return None if self.proposals else self.failure

    def add(self, candidate: object, judged: Proposal | Refusal) -> None:
        if isinstance(judged, Refusal):
            self._refused[repr(candidate)] = judged.value
        else:
            self.proposals.append(judged)

    def judge(self, candidates: Sequence[object], window: Window, contract: Contract) -> None:
        """Take in one whole answer. What an earlier one got right is kept."""
        problems, mendable = [], False
        earlier = set(map(_gist, self.proposals))
        for fields in candidates:
            try:
                judged = contract.judge(fields, window)
            except ValidationError:
                self._refused[repr(fields)] = MALFORMED
                problems.append(_problem(fields, MALFORMED_ADVICE))
                mendable = True
                continue
            if isinstance(judged, Refusal) or _gist(judged) not in earlier:
                self.add(fields, judged)
            # No model can mend a missing name, so that is no fault of the answer's.
            if isinstance(judged, Refusal) and judged is not Refusal.NAMELESS_SUBJECT:
                problems.append(_problem(fields, judged.advice))
                mendable |= judged not in BEYOND_REPAIR
        self.problems = problems[:MOST_PROBLEMS] if mendable or not self.proposals else []
        self.failure = (
            LimitedRetry("invalid_answer", "terminal", self.refused) if problems else None
        )

    def fail(self, error_class: str, advice: str | None) -> None:
        """There was no answer to judge. With advice, a repair is asked for."""
        self.failure = LimitedRetry(error_class, "terminal", self.refused)
        self.problems = [*self.problems[:MOST_PROBLEMS], {"advice": advice}] if advice else []


def _gist(proposal: Proposal) -> object:
    """The same for a statement and for its rewording in a repair, such as "is keeping"."""
    words = re.findall(r"\w+", proposal.statement.casefold())
    stems = {word[:4] if word.isascii() and word.isalpha() else word for word in words}
    spans = {(c.turn.id, c.span) for c in proposal.citations if c.span}
    return proposal.subject, frozenset(stems - FILLERS), frozenset(spans)


def _problem(fields: object, advice: str) -> dict[str, str]:
    statement = fields.get("statement") if isinstance(fields, dict) else None
    quoted = statement[:QUOTED_CHARS] if isinstance(statement, str) else ""
    return {"statement": quoted, "advice": advice}
