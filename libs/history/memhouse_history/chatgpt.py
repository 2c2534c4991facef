"""A ChatGPT export. A conversation is a tree, of which the branch last shown is kept."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from memhouse_history.entries import (
    BadRecord,
    Choices,
    Entry,
    NoMessage,
    PrivateScope,
    fingerprint,
    said,
)
from memhouse_history.json_records import Record
from memhouse_history.openai_messages import Part, text_of

ASSISTANT = "chatgpt"
SPOKEN = (None, "text", "multimodal_text")  # the rest are tools' calls, thoughts and settings
CITATION = re.compile("\ue200(?:file)?cite[^\ue200\ue201]*\ue201")  # drawn as a link, never as text

Seconds = Annotated[float, Field(ge=0, lt=2**37)]


class Node(BaseModel):
    parent: str | None = None
    message: Any = None  # it is checked apart, so that a bad one fails alone


class Conversation(BaseModel):
    id: str = Field(validation_alias=AliasChoices("conversation_id", "id"))
    mapping: dict[str, Node]
    current_node: str | None = None
    create_time: Seconds | None = None


class Message(BaseModel):
    role: str = Field(validation_alias=AliasPath("author", "role"))
    create_time: Seconds | None = None
    recipient: str | None = None
    kind: str | None = Field(None, validation_alias=AliasPath("content", "content_type"))
    parts: list[str | Part | None] | None = Field(
        None, validation_alias=AliasPath("content", "parts")
    )
    is_hidden: bool | None = Field(
        None, validation_alias=AliasPath("metadata", "is_visually_hidden_from_conversation")
    )

    @property
    def text(self) -> str:
        is_said = self.role in ("user", "assistant") and self.recipient in (None, "all")
        is_shown = is_said and self.kind in SPOKEN and not self.is_hidden
        text = text_of([part for part in self.parts or [] if part]) if is_shown else ""
        return CITATION.sub("", text)


def _branch(conversation: Conversation) -> list[str] | None:
    """From the root down, or None if the tree is broken."""
    nodes, branch = conversation.mapping, dict[str, None]()
    at = conversation.current_node or next(reversed(nodes), None)
    while at in nodes and at not in branch:
        branch[at] = None
        at = nodes[at].parent
    return None if at in branch or (nodes and not branch) else [*reversed(branch)]


class ChatGpt:
    name = "chatgpt"

    def __init__(self, choices: Choices) -> None:
        self._choices, key = choices, choices.person["peer_key"]
        # A private scope's path outlasts an erasure, so it does not hold the person's key.
        self._scope_path = choices.scope_path or f"/chatgpt/{fingerprint(key)[:8]}"
        own = PrivateScope("This export", self._scope_path, frozenset({key}))
        self.private_scope = None if choices.scope_path else own

    @staticmethod
    def knows(value: object) -> bool:
        return isinstance(value, dict) and "mapping" in value

    def read(self, record: Record) -> Iterator[Entry]:
        try:
            conversation = Conversation.model_validate(record.value)
        except ValidationError as invalid:
            yield BadRecord.of(record.place, invalid)
            return
        if (branch := _branch(conversation)) is None:
            yield BadRecord(record.place, "current_node is not in mapping, or is its own ancestor.")
            return
        latest = 0.0
        for node_id in (each for each in branch if conversation.mapping[each].message is not None):
            place = f"{record.place}, node {node_id}"
            try:
                message = Message.model_validate(conversation.mapping[node_id].message)
            except ValidationError as invalid:
                yield BadRecord.of(place, invalid)
                continue
            if not message.text:
                yield NoMessage()
                continue
            # A session is read in the order of its times, so none may run backwards.
            latest = max(latest, message.create_time or 0) or conversation.create_time or 0
            at = datetime.fromtimestamp(latest).astimezone() if latest else self._choices.at
            yield said(place, self._fields(conversation, node_id, message, at or record.saved_at))

    def _fields(
        self, conversation: Conversation, node_id: str, message: Message, at: datetime
    ) -> dict[str, str]:
        choices, person = self._choices, self._choices.person
        assistant = {"peer_key": choices.key_of(ASSISTANT), "peer_name": "ChatGPT"}
        assistant["with_peer_key"] = person["peer_key"]
        return (person if message.role == "user" else assistant) | {
            "scope_path": self._scope_path,
            "session_id": conversation.id,
            "role": message.role,
            "content": message.text,
            "occurred_at": at.isoformat(),
            "request_id": f"chatgpt:{fingerprint(person['peer_key'], conversation.id, node_id)}",
        }
