"""Reads OpenAI-style message lists. They have no ids, so request ids are hashes of the content."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, ValidationError

from memhouse.wire.framework_messages import ROLES
from memhouse_history.entries import (
    BadRecord,
    Choices,
    Entry,
    NoMessage,
    fingerprint,
    message_entry,
)
from memhouse_history.json_records import Record
from memhouse_store import scopes

ASSISTANT = "assistant"


class Part(BaseModel):
    """One part of a message's content. Only text parts are read."""

    text: str | None = None


class Message(BaseModel):
    """One message of a list."""

    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: str | list[str | Part] | None = None
    name: str | None = None


def text_of(content: str | list[str | Part] | None) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (part.text if isinstance(part, Part) else part for part in parts)
    return "\n".join(text for text in texts if text and not text.isspace())


class OpenAiMessagesReader:
    """Turns each list of messages into a session.

    A record is either a whole list or a single message. Single messages are collected until their
    array or file ends.
    """

    name = "openai"

    def __init__(self, choices: Choices) -> None:
        self._choices, self._at = choices, ""
        self.default_addressee = choices.key_of(choices.person["peer_key"])
        self._session_counts: Counter[str] = Counter()
        self._array = 0
        self._pending_messages: list[tuple[str, object]] = []  # of the array being read

    @staticmethod
    def recognises(value: object) -> bool:
        return any(
            isinstance(each, dict) and "role" in each for each in _message_list(value) or [value]
        )

    def read(self, record: Record) -> Iterator[Entry]:
        messages = _message_list(record.value)
        if messages is not None or record.array != self._array:
            yield from self.finish()
        self._array, self._at = record.array, (self._choices.at or record.modified_at).isoformat()
        if messages is None:
            self._pending_messages.append((record.place, record.value))
        else:
            places = (f"{record.place}, message {n}" for n in range(1, len(messages) + 1))
            yield from self._conversation(list(zip(places, messages, strict=True)))

    def finish(self) -> Iterator[Entry]:
        """Yield the collected single messages as one conversation. Call it at the end of a file."""
        pending, self._pending_messages = self._pending_messages, []
        yield from self._conversation(pending)

    def _conversation(self, values: list[tuple[str, object]]) -> Iterator[Entry]:
        turns = []
        for place, value in values:
            try:
                message = Message.model_validate(value)
            except ValidationError as invalid:
                yield BadRecord.of(place, invalid)
                continue
            if content := text_of(message.content):
                turns.append((place, {"content": content, **self._speaker(message)}))
            else:
                yield NoMessage()
        scope_path = self._choices.scope_path or scopes.ROOT
        session = self._session([turn for _, turn in turns]) if turns else ""
        users = {self._choices.key_of(t["peer_key"]) for _, t in turns if t["role"] == "user"}
        is_group = self._choices.group or len(users) > 1
        occurrences: Counter[str] = Counter()
        for place, turn in turns:
            occurrences[digest := fingerprint(session, *_identity(turn))] += 1
            location = {"scope_path": scope_path, "session_id": session, "occurred_at": self._at}
            location["peer_key"] = self._choices.key_of(turn["peer_key"])
            location["request_id"] = f"list:{digest}:{occurrences[digest]}"
            yield message_entry(place, {**turn, **location, "group": is_group}, is_dated=False)

    def _speaker(self, message: Message) -> dict[str, str]:
        if message.role != "user":
            return {"role": ROLES[message.role], "peer_key": ASSISTANT}
        if not message.name:
            return {"role": "user", **self._choices.person}
        name = message.name.replace("_", " ")
        return {"role": "user", "peer_key": message.name, "peer_name": name}

    def _session(self, turns: list[dict[str, str]]) -> str:
        """Derive a session id from the opening turns, which stay the same as the list grows."""
        first = next((at for at, turn in enumerate(turns) if turn["role"] == "user"), 0)
        opening = (
            self._choices.session or f"chat-{fingerprint(*map(_identity, turns[: first + 1]))}"
        )
        self._session_counts[opening] += 1
        return opening + f"-{self._session_counts[opening]}" * (self._session_counts[opening] > 1)


def _identity(turn: dict[str, str]) -> list[str]:
    return [turn["role"], turn["peer_key"], turn["content"]]


def _message_list(value: object) -> list[object] | None:
    messages = value.get("messages") if isinstance(value, dict) else value
    return messages if isinstance(messages, list) else None
