"""OpenAI-style message lists. They have no ids, so a turn is known by its words and its session."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, ValidationError

from memhouse_history.entries import BadRecord, Choices, Entry, NoMessage, fingerprint, said
from memhouse_history.json_records import Record
from memhouse_store import scopes

ASSISTANT = "assistant"
ROLES = {"developer": "system", "function": "tool"}


class Part(BaseModel):
    text: str | None = None


class Message(BaseModel):
    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: str | list[str | Part] | None = None
    name: str | None = None


def text_of(content: str | list[str | Part] | None) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (part.text if isinstance(part, Part) else part for part in parts)
    return "\n".join(text for text in texts if text and not text.isspace())


class MessageLists:
    name = "openai"

    def __init__(self, choices: Choices) -> None:
        self._choices, self._at = choices, ""
        self.default_addressee = choices.key_of(choices.person["peer_key"])
        self._openings: Counter[str] = Counter()
        self._array = 0
        self._loose: list[tuple[str, object]] = []  # the messages of the array being read

    @staticmethod
    def knows(value: object) -> bool:
        return any(isinstance(each, dict) and "role" in each for each in _listed(value) or [value])

    def read(self, record: Record) -> Iterator[Entry]:
        listed = _listed(record.value)
        if listed is not None or record.array != self._array:
            yield from self.finish()
        self._array, self._at = record.array, (self._choices.at or record.saved_at).isoformat()
        if listed is None:
            self._loose.append((record.place, record.value))
        else:
            places = (f"{record.place}, message {n}" for n in range(1, len(listed) + 1))
            yield from self._conversation(list(zip(places, listed, strict=True)))

    def finish(self) -> Iterator[Entry]:
        loose, self._loose = self._loose, []
        yield from self._conversation(loose)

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
        repeats: Counter[str] = Counter()
        for place, turn in turns:
            repeats[body := fingerprint(session, *_identity(turn))] += 1
            where = {"scope_path": scope_path, "session_id": session, "occurred_at": self._at}
            where["peer_key"] = self._choices.key_of(turn["peer_key"])
            where["request_id"] = f"list:{body}:{repeats[body]}"
            yield said(place, {**turn, **where, "group": is_group}, is_dated=False)

    def _speaker(self, message: Message) -> dict[str, str]:
        if message.role != "user":
            role = ROLES.get(message.role, message.role)
            return {"role": role, "peer_key": ASSISTANT}
        if not message.name:
            return {"role": "user", **self._choices.person}
        name = message.name.replace("_", " ")
        return {"role": "user", "peer_key": message.name, "peer_name": name}

    def _session(self, turns: list[dict[str, str]]) -> str:
        """It is named after its opening, which stays the same as the conversation grows."""
        first = next((at for at, turn in enumerate(turns) if turn["role"] == "user"), 0)
        opening = (
            self._choices.session or f"chat-{fingerprint(*map(_identity, turns[: first + 1]))}"
        )
        self._openings[opening] += 1
        return opening + f"-{self._openings[opening]}" * (self._openings[opening] > 1)


def _identity(turn: dict[str, str]) -> list[str]:
    return [turn["role"], turn["peer_key"], turn["content"]]


def _listed(value: object) -> list[object] | None:
    messages = value.get("messages") if isinstance(value, dict) else value
    return messages if isinstance(messages, list) else None
