"""Decides whether a model's candidate may become knowledge. Pure rules, for every provider."""

from memhouse_extraction.validation.refusal import Refusal
from memhouse_extraction.validation.validator import validate

__all__ = ["Refusal", "validate"]
