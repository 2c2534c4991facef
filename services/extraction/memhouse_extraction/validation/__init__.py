"""The exact checks of a candidate, and the test for a verbatim one. They call no model."""

from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.validator import MAX_SPAN_LENGTH, MAX_STATEMENT_LENGTH, validate
from memhouse_extraction.validation.verbatim import is_restatement, is_verbatim

__all__ = [
    "MAX_SPAN_LENGTH",
    "MAX_STATEMENT_LENGTH",
    "Refusal",
    "is_restatement",
    "is_verbatim",
    "validate",
]
