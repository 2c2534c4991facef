"""What one chat call asks, and whether it fits a model's context."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic_core import to_json

from memhouse_models.transport import compact

MARGIN_TOKENS = 512  # for the tokens that the endpoint's chat template adds

# What a tokenizer makes about one token of: part of a word, a digit, or a few marks.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[\"{}\[\]:,.]{1,2}|[!-~\n]| {2,8}")


def estimate_tokens(text: str) -> int:
    """A realistic count that errs upward. Outside ASCII, two bytes count as a token."""
    other_bytes = len(text.encode()) - len(text.encode("ascii", "ignore"))
    return len(_PIECE.findall(text)) + (other_bytes + 1) // 2


@dataclass(frozen=True)
class Prompt:
    """What one chat call asks: instructions, input, and the JSON schema of the answer."""

    instructions: str
    payload: Mapping[str, object]  # users' text travels only here, as JSON
    schema: Mapping[str, object]
    output_tokens: int
    deadline: float | None = None  # on the event loop's monotonic clock

    @cached_property
    def payload_json(self) -> str:
        return compact(self.payload)

    @cached_property
    def text(self) -> str:
        return self.instructions + compact(self.schema) + self.payload_json

    @property
    def estimated_tokens(self) -> int:
        """About how many tokens its input has."""
        return estimate_tokens(self.text)

    def surely_fits(self, context_tokens: int) -> bool:
        """By `utf8-bytes-v1`: a byte counts as a token, which no tokenizer exceeds."""
        fixed = len(self.instructions.encode()) + len(to_json(self.schema))
        return fixed + len(self.payload_json.encode()) <= self.room(context_tokens)

    def fits(self, context_tokens: int) -> bool:
        """By a realistic count, for an input that would otherwise have to be split."""
        return self.surely_fits(context_tokens) or self.estimated_tokens <= self.room(
            context_tokens
        )

    def room(self, context_tokens: int) -> int:
        """The tokens that its input may have."""
        return context_tokens - self.output_tokens - MARGIN_TOKENS
