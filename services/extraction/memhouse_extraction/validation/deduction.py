"""The exact checks of a deduction. It may use new words, but no new name, number or date."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.readability import is_readable, tidy, without_padding
from memhouse_extraction.validation.refusal import REPAIR_ADVICE, Refusal
from memhouse_extraction.validation.validator import MAX_STATEMENT_LENGTH, untraced
from memhouse_extraction.validation.wording import forbidden_form
from memhouse_extraction.validation.words import ENGLISH_FUNCTION_WORDS, words_of
from memhouse_extraction.window import Peer, Turn, Window

_BORROWS = "List as an input every statement whose words it uses."
_NOT_A_FACT = "State a fact about what its inputs are about."
_STEM_LETTERS = 5


@dataclass(frozen=True, slots=True)
class Premises:
    """The statements that a deduction was drawn from."""

    texts: Sequence[str]
    subject: Peer | None
    said_at: datetime
    others: Sequence[str]  # what the model saw besides, which may be for other readers

    @property
    def window(self) -> Window:
        """The statements as one text with no speaker, like a section of a document."""
        turn = Turn(UUID(int=0), "m1", None, "user", self.said_at, "\n".join(self.texts))
        return Window((turn,), (self.subject,) if self.subject else (), frozenset())


def _claim(statement: str, premises: Premises) -> Claim:
    window = premises.window
    whole = 0, len(window.anchor.text)
    return Claim(without_padding(statement), window.anchor, whole, (), window)


def adds_details(statement: str, premises: Premises) -> bool:
    """Whether it has a name, number or date that the premises lack."""
    return untraced(_claim(statement, premises)) is not None


def fault_in(statement: str, premises: Premises) -> str | None:
    """Advice on the first check that it fails."""
    if len(statement) > MAX_STATEMENT_LENGTH or not is_readable(tidy(statement)):
        return REPAIR_ADVICE[Refusal.UNREADABLE]
    claim = _claim(statement, premises)
    if refusal := forbidden_form(claim) or untraced(claim):
        return REPAIR_ADVICE.get(refusal, _NOT_A_FACT)
    if premises.subject and not claim.names(premises.subject):
        return REPAIR_ADVICE[Refusal.SUBJECT_NOT_NAMED]
    added = _stems(claim.text) - _stems(claim.said)
    return _BORROWS if added & _stems("\n".join(premises.others)) else None


def _stems(text: str) -> set[str]:
    content = (word for word in words_of(text) if word not in ENGLISH_FUNCTION_WORDS)
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in content if len(word) > len("in")}
