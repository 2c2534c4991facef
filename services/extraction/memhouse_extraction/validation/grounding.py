"""The cited text must support the statement: its words, people, names, numbers, dates, negation."""

from memhouse_extraction.validation.claim import Claim
from memhouse_extraction.validation.contrast import contrast
from memhouse_extraction.validation.dating import dates
from memhouse_extraction.validation.literals import literals
from memhouse_extraction.validation.names import names
from memhouse_extraction.validation.negation import negation
from memhouse_extraction.validation.numbers import numbers
from memhouse_extraction.validation.overlap import added_clause, coverage
from memhouse_extraction.validation.pairing import pairing
from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.substitution import substitution
from memhouse_extraction.validation.voice import attribution

_RULES = (
    coverage,
    attribution,
    dates,
    numbers,
    names,
    literals,
    negation,
    contrast,
    pairing,
    substitution,
    added_clause,
)


def grounding(claim: Claim) -> Refusal | None:
    return next(filter(None, (rule(claim) for rule in _RULES)), None)
