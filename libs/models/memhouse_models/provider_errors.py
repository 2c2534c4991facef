"""Turns a provider's error into a failure: by its codes, else its message, else its status."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from memhouse_models.failures import (
    BadRequest,
    ModelFailure,
    RepairableFailure,
    TransientFailure,
    UnusableAnswer,
)

MAX_MESSAGE_CHARS = 4096
MAX_DEPTH = 8

# Other fields, such as `flagged_input`, `input` and `failed_generation`, quote users' text.
CODE_FIELDS = ("code", "type", "error_type", "reason")
MESSAGE_FIELDS = ("error", "message", "detail", "msg", "param", "loc", "raw")
NESTING_FIELDS = ("innererror", "details", "metadata")

CLASS_BY_CODE = {
    "content_filter": "refused",  # Azure
    "responsibleaipolicyviolation": "refused",  # Azure
    "content_policy_violation": "refused",  # OpenAI, OpenRouter
    "data_inspection_failed": "refused",  # DashScope
    "insufficient_quota": "quota",  # OpenAI
    "billing_hard_limit_reached": "quota",  # OpenAI
    "billing_not_active": "quota",  # OpenAI
    "billing_error": "quota",  # Anthropic
    "budget_exceeded": "quota",  # LiteLLM
    "invalid_api_key": "credential",  # OpenAI, Groq
    "api_key_invalid": "credential",  # Gemini
    "authentication_error": "credential",  # Anthropic, llama.cpp
    "context_length_exceeded": "oversized",  # OpenAI, Azure, Groq, OpenRouter
    "string_above_max_length": "oversized",  # OpenAI
    "exceed_context_size_error": "oversized",  # llama.cpp
    "model_not_found": "configuration",  # OpenAI, Groq
    "json_validate_failed": "malformed_answer",  # Groq checks the model's JSON itself
}


class MessageRule(NamedTuple):
    """The class of an error whose message has this pattern, if it has one of these statuses."""

    error_class: str
    statuses: tuple[int, ...]
    pattern: str


# The first match wins. 200 stands for an error that was sent in a 200 and names no status.
REJECTED = (200, 400, 403, 422)
MESSAGE_RULES = (
    MessageRule(
        "refused",
        REJECTED,
        r"requires moderation|(input|prompt) was flagged|content management policy"
        r"|content filtering policy|content exists risk|prohibited_content|^request blocked:",
    ),
    # Not "exceeded your current quota": Gemini says that of its limit for each minute.
    MessageRule(
        "quota",
        (*REJECTED, 429),
        r"credit balance is too low|insufficient[ _](balance|credits|quota)|key limit exceeded"
        r"|reached your specified .{0,20}usage limits|used all available credits",
    ),
    MessageRule(
        "credential",
        REJECTED,
        r"api key (not valid|expired)|(incorrect|invalid|pass a valid) api key"
        r"|missing (or invalid )?authorization header",
    ),
    # These mention the context, but only the output limit is too high, and that can be dropped.
    MessageRule("rejected", REJECTED, r"max_(completion_)?tokens\W* (is too large|must be less)"),
    MessageRule(
        "oversized",
        REJECTED,
        r"context[ _](length|size|window|limit)|maximum (context|prompt length|model length)"
        r"|(prompt|input) (is )?too long|input token count.{0,40}exceeds|too many tokens"
        r"|reduce the length of the messages|max_new_tokens\W* must be <=",
    ),
    # llama.cpp and Ollama answer an input that is too large to embed with a 500.
    MessageRule("oversized", (*REJECTED, 500), r"too large to process|input length exceeds"),
    # One request is over OpenAI's limit for a whole minute, so waiting does not help.
    MessageRule("oversized", (429,), r"request too large for"),
    MessageRule("configuration", (200,), r"unexpected endpoint"),  # LM Studio, without /v1
)

OPTIONAL_PARAMETERS = re.compile(
    r"temperature|max_tokens|max_completion_tokens|response_format|json_schema"
)


def classify_embedded(error: object) -> ModelFailure:
    """The failure that the `error` field of a 200 stands for. Its `code` may be a status."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return classify(int(code) if re.fullmatch("[45][0-9][0-9]", code) else 200, error)


def classify(status: int, error: object, retry_seconds: float = 0) -> ModelFailure:
    """The failure that an error stands for. `error` is a response's body, or a part of one."""
    fields = list(_text_fields("error", error, MAX_DEPTH))
    codes = (text for name, text in fields if name in CODE_FIELDS)
    message = "\n".join(text for name, text in fields if name in MESSAGE_FIELDS)[:MAX_MESSAGE_CHARS]
    error_class = (
        next((CLASS_BY_CODE[code] for code in codes if code in CLASS_BY_CODE), None)
        or _class_by_message(status, message)
        or _class_by_status(status)
    )
    match error_class:
        case "refused" | "malformed_answer":
            return UnusableAnswer(error_class)
        case "oversized":
            return BadRequest(error_class)
        case "rejected":
            return BadRequest("configuration", frozenset(OPTIONAL_PARAMETERS.findall(message)))
        case "rate_limited" | "provider_unavailable":
            return TransientFailure(error_class, retry_seconds)
    return RepairableFailure(error_class)


def _text_fields(name: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    """Each code and message in an error, in lower case, with the name of its field."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):  # a router quotes its provider's JSON as text
            value = json.loads(value, strict=False)
    if isinstance(value, str):
        yield name, value[:MAX_MESSAGE_CHARS].lower()
    elif depth and isinstance(value, list):
        for item in value:
            yield from _text_fields(name, item, depth - 1)
    elif depth and isinstance(value, dict):
        for field in (*CODE_FIELDS, *MESSAGE_FIELDS, *NESTING_FIELDS):
            yield from _text_fields(field, value.get(field), depth - 1)
        if "flagged_input" in value:  # OpenRouter's moderation
            yield "code", "content_filter"


def _class_by_message(status: int, message: str) -> str | None:
    for rule in MESSAGE_RULES:
        if status in rule.statuses and re.search(rule.pattern, message):
            return rule.error_class
    return None


def _class_by_status(status: int) -> str:
    if status in (200, 408, 409, 425) or status >= 500:
        return "provider_unavailable"
    return {
        400: "rejected",
        401: "credential",
        402: "quota",
        403: "credential",
        407: "proxy_refused",
        413: "oversized",
        422: "rejected",
        429: "rate_limited",
    }.get(status, "configuration")
