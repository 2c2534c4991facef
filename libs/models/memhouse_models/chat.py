"""A structured chat call, in whichever dialect the endpoint speaks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from memhouse_models.failures import BadRequest, TransientFailure, UnusableAnswer
from memhouse_models.transport import compact

MARGIN_TOKENS = 512  # for the endpoint's own framing

MODEL_NAME = re.compile(r"[\w.:/@+-]{1,200}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Prompt:
    instructions: str
    payload: Mapping[str, object]  # users' text travels only here, as JSON
    schema: Mapping[str, object]
    output_tokens: int
    deadline: float | None = None  # on the event loop's monotonic clock

    def fits(self, context_tokens: int) -> bool:
        """`utf8-bytes-v1` counts a token for each byte, which no tokenizer exceeds."""
        text = self.instructions + compact(self.schema) + compact(self.payload)
        return len(text.encode()) + self.output_tokens + MARGIN_TOKENS <= context_tokens


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    model_version: str


@dataclass(frozen=True, slots=True)
class Dialect:
    temperature: bool = True
    cap: str | None = "max_tokens"
    format: str | None = "json_schema"

    def body(self, model: str, prompt: Prompt) -> dict[str, object]:
        body: dict[str, object] = {
            "model": model,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": compact(prompt.payload)},
            ],
        }
        if self.temperature:
            body["temperature"] = 0
        if self.cap:
            body[self.cap] = prompt.output_tokens
        if self.format == "json_schema":
            schema = {"name": "answer", "strict": True, "schema": prompt.schema}
            body["response_format"] = {"type": self.format, "json_schema": schema}
        elif self.format:
            body["response_format"] = {"type": self.format}
        return body

    def after(self, refusal: BadRequest) -> "Dialect | None":
        """Return a plainer dialect that may mend the refusal. Each step gives something up."""
        if refusal.error_class == "oversized":
            return None
        if self.format and refusal.about & {"response_format", "json_schema"}:
            return self._with_plainer_format()
        if self.temperature and ("temperature" in refusal.about or not refusal.about):
            return replace(self, temperature=False)
        if self.cap == "max_tokens" and refusal.about != {"temperature"}:
            return replace(self, cap="max_completion_tokens")
        if self.cap in refusal.about:
            return replace(self, cap=None)
        return self._with_plainer_format() if self.format and not refusal.about else None

    def _with_plainer_format(self) -> "Dialect":
        return replace(self, format="json_object" if self.format == "json_schema" else None)


def completion_of(answer: Mapping[str, Any], model: str) -> Completion:
    try:
        choice = answer["choices"][0]
        message = choice["message"]
        reason, content = choice.get("finish_reason"), message.get("content")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
    except (LookupError, TypeError, AttributeError):
        raise TransientFailure("malformed_response") from None
    if message.get("refusal") or reason == "content_filter":
        raise UnusableAnswer("refused")
    if reason in ("length", "max_tokens"):
        raise UnusableAnswer("truncated")
    if reason in ("error", "abort"):
        raise TransientFailure("provider_unavailable")
    if not isinstance(content, str) or not content.strip():
        raise UnusableAnswer("empty_answer")
    version = answer.get("model")
    named = isinstance(version, str) and MODEL_NAME.fullmatch(version)
    return Completion(content, str(version) if named else model)
