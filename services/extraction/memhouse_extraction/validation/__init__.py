"""Decides whether a model's candidate may become knowledge. Pure rules, for every provider."""

from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.validator import MAX_SPAN_LENGTH, MAX_STATEMENT_LENGTH, validate

__all__ = ["MAX_SPAN_LENGTH", "MAX_STATEMENT_LENGTH", "Refusal", "validate"]
