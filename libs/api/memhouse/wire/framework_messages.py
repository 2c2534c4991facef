"""Converts a message, as an agent framework gives it, to the fields of an ingest request.

The gateway, the clients and the command all use this. One message gives exactly one turn, so that
responses line up with requests. A turn with nothing to store has empty content, and the ingest
service skips it.
"""

from collections.abc import Iterator
from typing import Any

from memhouse.errors import InvalidArgument
from memhouse.wire.content_parts import (
    RESULT_TYPE,
    Fields,
    Piece,
    fields_of,
    is_tool_part,
    read_call,
    read_content,
    read_part,
    result_text,
    type_of,
)
from memhouse.wire.json_values import Json

MAX_MESSAGES = 1000  # as IngestBatchRequest declares
MAX_PARTS = 50_000  # in one request, so that reading them stays quick
MAX_KEYS = 64

STORED_ROLES = ("user", "assistant", "system", "tool")
ROLES = {role: role for role in STORED_ROLES} | {
    "human": "user",
    "ai": "assistant",
    "developer": "system",
    "function": "tool",
}
# The fields of IngestRequest.
TURN_FIELDS = frozenset(
    {"content", "role", "session_id", "scope_path", "peer_key", "peer_name", "with_peer_key"}
    | {"group", "occurred_at", "request_id", "tags", "metadata"}
)
# Frameworks' keys that say what a message holds, with their descriptions for the OpenAPI document.
READ_KEYS = {
    "type": "LangChain's name for the role, or the type of an OpenAI Responses item, such as "
    "function_call. An item may have further keys.",
    "parts": "The content of a Vercel UI message.",
    "tool_calls": "Each is stored as a line of the content: [tool call] name(arguments).",
    "function_call": "One tool call, in OpenAI's older form.",
    "refusal": "Stored as content.",
    "audio": "Only its transcript is stored.",
    "arguments": "The arguments of a function_call item.",
    "output": "The output of a function_call_output item.",
    "data": "The message, as LangChain's messages_to_dict wraps it.",
    "kwargs": "The message, as LangChain serialises it.",
}
_IGNORED_KEYS = """id name status phase annotations tool_call_id call_id parsed summary
    action result queries results input error caller namespace created_by server_label
    encrypted_content reasoning reasoning_content reasoning_details thinking_blocks images
    provider_specific_fields provider_data extra_content
    model usage stop_reason stop_sequence stop_details container context_management diagnostics
    incomplete_content input_transformations cache_control
    additional_kwargs response_metadata usage_metadata invalid_tool_calls tool_call_chunks
    chunk_position artifact example lc
    providerOptions providerMetadata providerData experimental_providerMetadata
    experimental_attachments toolInvocations createdAt"""
IGNORED_KEYS = frozenset(_IGNORED_KEYS.split())
_FRAMEWORK_KEYS = IGNORED_KEYS.union(READ_KEYS)


def normalise_request(rpc: str, body: Any) -> Any:
    """Normalise the messages in the JSON of an Ingest or an IngestBatch. Others pass unchanged."""
    match rpc, body:
        case "Ingest", dict():
            if not _is_plain(body):
                _limit_parts([body], "content")
            turn, content = normalise_message(body), body.get("content", body.get("parts", []))
            # Alone, a user's blank or null is a mistake. In a batch it must not cost the others.
            is_blank = isinstance(content, str | None) and not turn["content"].strip()
            if is_blank and turn.get("role") in (None, "user"):
                raise InvalidArgument("content is required.", "content")
            return turn
        # A longer batch is left for validation to refuse.
        case "IngestBatch", {"messages": list(messages)} if len(messages) <= MAX_MESSAGES:
            _limit_parts(messages, "messages")
            turns = [
                normalise_message(each, f"messages[{at}].") if isinstance(each, dict) else each
                for at, each in enumerate(messages)
            ]
            return body | {"messages": turns}
    return body


def _limit_parts(messages: list[Any], field: str) -> None:
    lists = (
        _unwrapped(each).get(key)
        for each in messages
        if isinstance(each, dict)
        for key in ("content", "parts", "tool_calls")
    )
    if sum(len(each) for each in lists if isinstance(each, list)) > MAX_PARTS:
        raise InvalidArgument(f"{field} may have at most {MAX_PARTS} parts and tool calls.", field)


def _is_plain(message: Fields) -> bool:
    return isinstance(message.get("content"), str) and TURN_FIELDS.issuperset(message)


def normalise_message(message: Fields, prefix: str = "", *, any_keys: bool = False) -> Json:
    """Return the turn, with one of the `STORED_ROLES` and with its content as a string.

    An unknown key stays in it, for validation to refuse: ignoring a `user_id` would pool users.
    With `any_keys`, only a key that looks like a misspelling of one of ours stays.
    """
    if _is_plain(message) and message.get("role") in (None, *STORED_ROLES):
        return dict(message)
    message = _unwrapped(message)
    role = _declared_role(message, prefix)
    # An item's keys depend on its tool, so they cannot be listed.
    is_strict = (role and not any_keys) or len(message) > MAX_KEYS
    turn = {
        key: value
        for key, value in message.items()
        if key in TURN_FIELDS or (key not in _FRAMEWORK_KEYS and (is_strict or _is_misspelt(key)))
    }
    try:
        pieces = list(_read_message(message, role, prefix) if role else _read_item(message, prefix))
    except RecursionError:
        raise InvalidArgument(
            f"{prefix}content is nested too deeply.", f"{prefix}content"
        ) from None
    if role is None:
        role = "tool" if RESULT_TYPE.fullmatch(type_of(message)) else "assistant"
    elif role == "user" and any(piece.kind != "text" for piece in pieces):
        # Anthropic sends tools' results as the user. They must never count as the person's words.
        role, turn["with_peer_key"] = "tool", turn.get("with_peer_key") or turn.get("peer_key")
    elif (
        role == "user" and TURN_FIELDS.issuperset(turn) and {"content", "parts"}.isdisjoint(message)
    ):
        raise InvalidArgument(f"{prefix}content is required.", f"{prefix}content")
    texts = (
        f"[tool result] {text}" if kind == "result" and role != "tool" else text
        for kind, text in pieces
        if text.strip()
    )
    return turn | {"role": role, "content": "\n".join(texts)}


def _unwrapped(message: Fields) -> Fields:
    """Take a message out of either of LangChain's serialised forms."""
    match message:
        case {"type": "constructor", "id": [*_, str(class_name)], "kwargs": dict(inner)}:
            return {**inner, **message, "type": class_name}
        case {"type": str(), "data": dict(inner)}:
            return {**inner, **message}
    return message


def _declared_role(message: Fields, prefix: str) -> str | None:
    """None for an item that is not a message, such as a function call or a piece of reasoning."""
    role, kind = message.get("role"), type_of(message)
    if role is None:
        # LangChain has the role in `type`: human, or a class's name such as AIMessageChunk.
        named = kind.lower().removesuffix("chunk").removesuffix("message")
        if named in ROLES:
            return ROLES[named]
        if not named:
            return "user"
        has_text = message.get("content") or message.get("text")  # which must not be lost
        if not has_text or kind in ("reasoning", "compaction") or is_tool_part(kind):
            return None
    elif isinstance(role, str) and role in ROLES:
        return ROLES[role]
    raise InvalidArgument(f"{prefix}role must be one of {', '.join(ROLES)}.", f"{prefix}role")


def _read_item(item: Fields, prefix: str) -> Iterator[Piece]:
    if is_tool_part(type_of(item)):
        yield from read_part(item, f"{prefix}content")


def _read_message(message: Fields, role: str, prefix: str) -> Iterator[Piece]:
    key = "parts" if message.get("parts") else "content"
    content, calls = message.get(key), list(_read_calls(message, prefix))
    if role == "tool" and not isinstance(content, str) and not _has_result_parts(content):
        yield Piece("result", result_text(content))
    else:
        # LangChain has a call both in tool_calls and, in the provider's form, among the parts.
        pieces = read_content(content, prefix + key)
        yield from (piece for piece in pieces if not (calls and piece.kind == "call"))
    transcript = (fields_of(message.get("audio")) or {}).get("transcript")
    for text in (message.get("refusal"), transcript):
        if isinstance(text, str):
            yield Piece("text", text)
    yield from calls


def _has_result_parts(content: object) -> bool:
    """Whether a tool's message has parts that wrap its results, and is not itself the output."""
    first = fields_of(content[0]) if isinstance(content, list) and content else None
    kind = type_of(first or {})
    return bool(RESULT_TYPE.fullmatch(kind)) or kind.startswith("tool-")


def _read_calls(message: Fields, prefix: str) -> Iterator[Piece]:
    field, single = f"{prefix}tool_calls", message.get("function_call")
    calls = message.get("tool_calls") or ([single] if single else [])
    if not isinstance(calls, list | tuple) or any(fields_of(each) is None for each in calls):
        raise InvalidArgument(f"{field} must be a list of objects.", field)
    return (read_call(fields_of(each) or {}) for each in calls)


def _near_spellings(key: str) -> set[str]:
    """The key's letters, whole and with each left out. Keys one typo apart share one of these."""
    letters = key.lower().replace("_", "").replace("-", "")
    return {letters[:at] + letters[at + 1 :] for at in range(len(letters) + 1)}


_NEAR_TURN_FIELDS = frozenset().union(*map(_near_spellings, TURN_FIELDS))


def _is_misspelt(key: object) -> bool:
    if not isinstance(key, str) or len(key) > 20 or key in ("args", "context"):
        return False
    return not _NEAR_TURN_FIELDS.isdisjoint(_near_spellings(key))
