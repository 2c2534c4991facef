"""Reads a ChatGPT export. Of each conversation's tree, it keeps the branch that was last shown."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from memhouse_history.citation_marks import without_citations
from memhouse_history.entries import (
    BadRecord,
    Choices,
    Entry,
    NoMessage,
    PrivateScope,
    fingerprint,
    message_entry,
    own_scope_path,
)
from memhouse_history.json_records import Record
from memhouse_history.markdown_text import without_markdown
from memhouse_history.openai_messages import Part, text_of

ASSISTANT = "chatgpt"
# The other types are tools' calls, thoughts and settings.
TEXT_CONTENT_TYPES = (None, "text", "multimodal_text")

Seconds = Annotated[float, Field(ge=0, lt=2**37)]


class Node(BaseModel):
    """A node of a conversation's tree."""

    parent: str | None = None
    message: Any = None  # validated separately, so that a bad one does not fail its conversation


class Conversation(BaseModel):
    """A conversation in conversations.json: its nodes by id, and the leaf that was last shown."""

    id: str = Field(validation_alias=AliasChoices("conversation_id", "id"))
    mapping: dict[str, Node]
    current_node: str | None = None
    create_time: Seconds | None = None


class Message(BaseModel):
    """The message of a node."""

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

    @cached_property
    def text(self) -> str:
        is_dialogue = self.role in ("user", "assistant") and self.recipient in (None, "all")
        is_shown = is_dialogue and self.kind in TEXT_CONTENT_TYPES and not self.is_hidden
        text = text_of([part for part in self.parts or [] if part]) if is_shown else ""
        return without_markdown(without_citations(text))


def _current_branch(conversation: Conversation) -> list[str] | None:
    """Return the node ids from the root to the current node, or None if the tree is broken."""
    nodes, branch = conversation.mapping, dict[str, None]()
    at = conversation.current_node or next(reversed(nodes), None)
    while at in nodes and at not in branch:
        branch[at] = None
        at = nodes[at].parent
    return None if at in branch or (nodes and not branch) else [*reversed(branch)]


class ChatGptReader:
    """Turns each conversation into a session of the export's owner."""

    name = "chatgpt"

    def __init__(self, choices: Choices) -> None:
        self._choices, key = choices, choices.person["peer_key"]
        self._scope_path = choices.scope_path or own_scope_path("/chatgpt", key)
        own = PrivateScope("This export", self._scope_path, frozenset({key}))
        self.private_scope = None if choices.scope_path else own

    @staticmethod
    def recognises(value: object) -> bool:
        return isinstance(value, dict) and "mapping" in value

    def read(self, record: Record) -> Iterator[Entry]:
        try:
            conversation = Conversation.model_validate(record.value)
        except ValidationError as invalid:
            yield BadRecord.of(record.place, invalid)
            return
        if (branch := _current_branch(conversation)) is None:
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
            if not message.text.strip():
                yield NoMessage()
                continue
            # A session's messages are ordered by time, so a time must never go backwards.
            latest = max(latest, message.create_time or 0) or conversation.create_time or 0
            at = datetime.fromtimestamp(latest).astimezone() if latest else self._choices.at
            yield message_entry(
                place, self._fields(conversation, node_id, message, at or record.modified_at)
            )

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
