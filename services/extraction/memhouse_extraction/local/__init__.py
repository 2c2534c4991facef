"""The `local` provider's extractor: statements from a dependency parse, with no model endpoint."""

from memhouse_extraction.local.extractor import LocalExtractor

__all__ = ["LocalExtractor"]
