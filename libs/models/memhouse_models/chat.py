"""Builds the request for a chat completion with JSON output, and parses the response."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from memhouse_models.failures import BadRequest, TransientFailure, UnusableAnswer
from memhouse_models.prompt import Prompt
from memhouse_models.provider_errors import classify_embedded

# Gemini adds its reason, as in "content_filter: PROHIBITED_CONTENT".
REFUSAL_REASONS = ("content_filter", "refusal")
TRUNCATION_REASONS = ("length", "max_tokens", "model_length")

MODEL_NAME = re.compile(r"[\w.:/@+-]{1,200}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Completion:
    """A model's answer, and the model version that the endpoint reported."""

    text: str
    model_version: str


@dataclass(frozen=True, slots=True)
class Dialect:
    """The optional request parameters that an endpoint accepts. Compatible servers differ."""

    temperature: bool = True
    token_limit_parameter: str | None = "max_tokens"
    response_format: str | None = "json_schema"

    def body(self, model: str, prompt: Prompt) -> dict[str, object]:
        body: dict[str, object] = {
            "model": model,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.payload_json},
            ],
        }
        if self.temperature:
            body["temperature"] = 0
        if self.token_limit_parameter:
            body[self.token_limit_parameter] = prompt.output_tokens
        if self.response_format == "json_schema":
            schema = {"name": "answer", "strict": True, "schema": prompt.schema}
            body["response_format"] = {"type": self.response_format, "json_schema": schema}
        elif self.response_format:
            body["response_format"] = {"type": self.response_format}
        return body

    def fallback_for(self, refusal: BadRequest) -> "Dialect | None":
        """Drop or replace one parameter that may have caused the refusal. None if none is left."""
        if refusal.error_class == "oversized":
            return None
        if self.response_format and refusal.parameters & {"response_format", "json_schema"}:
            return self._with_simpler_format()
        if self.temperature and ("temperature" in refusal.parameters or not refusal.parameters):
            return replace(self, temperature=False)
        if self.token_limit_parameter == "max_tokens" and refusal.parameters != {"temperature"}:
            return replace(self, token_limit_parameter="max_completion_tokens")
        if self.token_limit_parameter in refusal.parameters:
            return replace(self, token_limit_parameter=None)
        return (
            self._with_simpler_format() if self.response_format and not refusal.parameters else None
        )

    def _with_simpler_format(self) -> "Dialect":
        return replace(
            self, response_format="json_object" if self.response_format == "json_schema" else None
        )


def _check_finish(choice: Mapping[str, Any]) -> None:
    """Raise unless the model finished its answer. If it did not, there may be no message."""
    reason = str(choice.get("finish_reason")).lower()
    if reason.startswith(REFUSAL_REASONS):
        raise UnusableAnswer("refused")
    if choice.get("error"):
        raise classify_embedded(choice["error"])
    if reason in TRUNCATION_REASONS:
        raise UnusableAnswer("truncated")
    if reason in ("error", "abort"):
        raise TransientFailure("provider_unavailable")


def parse_completion(response: Mapping[str, Any], model: str) -> Completion:
    """Raise UnusableAnswer if the model refused, was cut off or said nothing."""
    try:
        choice = response["choices"][0]
        _check_finish(choice)
        message = choice["message"]
        content = message.get("content")
        parts = content if isinstance(content, list) else []
        if message.get("refusal") or any(part["type"] == "refusal" for part in parts):
            raise UnusableAnswer("refused")
        if parts:
            content = "".join(part["text"] for part in parts if part["type"] == "text")
    except (LookupError, TypeError, AttributeError):
        raise TransientFailure("malformed_response") from None
    if not isinstance(content, str) or not content.strip():
        raise UnusableAnswer("empty_answer")
    version = response.get("model")
    is_valid_name = isinstance(version, str) and MODEL_NAME.fullmatch(version)
    return Completion(content, str(version) if is_valid_name else model)
