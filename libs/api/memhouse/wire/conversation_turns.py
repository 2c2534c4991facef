"""Builds the batch that stores some messages of one person's conversation, as `add` sends it."""

from collections.abc import Iterable

from memhouse.errors import InvalidArgument
from memhouse.wire.content_parts import Fields, fields_of
from memhouse.wire.framework_messages import ROLES, TURN_FIELDS, normalise_message
from memhouse.wire.json_values import Json


def conversation_turns(messages: object, defaults: Json, *, keep_system: bool) -> list[Json]:
    """Return one turn for each message. A dict's own turn fields override the `defaults`.

    `peer_key` and `peer_name` are the end user's, and each reply is for the latest user before it.
    `request_id` gets each message's position appended.
    """
    shared = dict(defaults)
    person = {name: shared.pop(name, None) for name in ("peer_key", "peer_name")}
    request_id, addressee = shared.pop("request_id", None), person["peer_key"]
    turns = []
    for index, message in enumerate(_listed(messages)):
        path = f"messages[{index}]"
        own = normalise_message(_message_fields(message, path), f"{path}.", any_keys=True)
        turn = shared | {"request_id": f"{request_id}:{index}" if request_id else None}
        if own["role"] != "user":
            turn["with_peer_key"] = addressee
        elif own.get("peer_key") in (None, person["peer_key"]):
            turn, addressee = turn | person, person["peer_key"]
        else:
            addressee = own["peer_key"]
        turn |= {name: value for name, value in own.items() if value is not None}
        # A system prompt comes with every call, and often holds memory that was just recalled.
        if turn["role"] == "system" and not keep_system:
            turn["content"] = ""
        turns.append(turn)
    return turns


def _is_role_and_content(value: object) -> bool:
    """Whether it is LangChain's short form of a message: ("human", "Hello")."""
    return isinstance(value, tuple) and len(value) == 2 and value[0] in tuple(ROLES)


def _listed(messages: object) -> Iterable[object]:
    """A pydantic model is iterable too, so one message is recognised by its fields."""
    fields = fields_of(messages)
    is_one = isinstance(messages, str | bytes) or _is_role_and_content(messages) or bool(fields)
    return messages if isinstance(messages, Iterable) and not is_one else [messages]


def _message_fields(message: object, path: str) -> Fields:
    if isinstance(message, str):
        return {"role": "user", "content": message}
    if isinstance(message, tuple) and len(message) == 2:
        return {"role": message[0], "content": message[1]}
    fields = fields_of(message) or {}
    # Without a role, a model's streamed delta would be stored as the person's own words.
    if not (fields.get("role") or fields.get("type")):
        raise InvalidArgument(f"{path} must be a string, or a message with a role.", path)
    # An object's attributes, and a Vercel UI message's metadata, are the framework's and not ours.
    if fields is not message:
        return {k: v for k, v in fields.items() if k not in TURN_FIELDS or k in ("role", "content")}
    return {k: v for k, v in fields.items() if k != "metadata" or "parts" not in fields}
