"""Holds a deduction to its inputs. It may use new words, but no new name, number or date."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.dating import dates
from memhouse_extraction.validation.durability import question
from memhouse_extraction.validation.languages.language import Role
from memhouse_extraction.validation.literals import literals
from memhouse_extraction.validation.machines import machine
from memhouse_extraction.validation.names import names
from memhouse_extraction.validation.negation import negation
from memhouse_extraction.validation.numbers import numbers
from memhouse_extraction.validation.prose import first_person, opaque_key
from memhouse_extraction.validation.readability import is_readable, tidy, without_padding
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.validator import MAX_STATEMENT_LENGTH
from memhouse_extraction.validation.words import split
from memhouse_extraction.window import Peer, Turn, Window

_RULES = (question, machine, first_person, opaque_key, dates, numbers, names, literals, negation)
_BORROWS = "List as an input every statement whose words it uses."
_UNRELATED = "It must be about what its inputs are about."


@dataclass(frozen=True, slots=True)
class Premises:
    """The statements that a deduction was drawn from."""

    texts: Sequence[str]
    subject: Peer | None
    said_at: datetime
    others: Sequence[str]  # what the model saw besides, which may be for other readers


def fault_in(statement: str, premises: Premises) -> str | None:
    """Advice on the first rule that it breaks."""
    if len(statement) > MAX_STATEMENT_LENGTH or not is_readable(tidy(statement)):
        return Refusal.UNREADABLE.advice
    turn = Turn(UUID(int=0), "", None, "user", premises.said_at, "\n".join(premises.texts))
    window = Window((turn,), (premises.subject,) if premises.subject else (), frozenset())
    claim = Claim.of(without_padding(statement), turn, (0, len(turn.text)), [turn], window)
    if refusal := next(filter(None, (rule(claim) for rule in _RULES)), None):
        return refusal.advice
    if not (claim.names(premises.subject) if premises.subject else claim.echoes):
        return Refusal.SUBJECT_NOT_NAMED.advice if premises.subject else _UNRELATED
    added = {w.key for w in claim.content if w.role is Role.CONTENT and w not in claim.echoes}
    elsewhere = split("\n".join(premises.others), claim.source.languages)
    return _BORROWS if any(word.key in added for word in elsewhere) else None
