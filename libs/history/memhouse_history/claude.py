"""Reads a Claude export. Of a conversation that was edited, it keeps the latest branch."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, Field, ValidationError

from memhouse.errors import InvalidArgument
from memhouse_history.citation_marks import without_citations
from memhouse_history.claude_accounts import Accounts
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
from memhouse_rpc.wire_values import parse_time

ASSISTANT = "claude"
ROOT = "00000000-0000-4000-8000-000000000000"  # the parent of a conversation's first message
INLINE_THINKING = re.compile(r"<antThinking>.*?(?:</antThinking>\s*|$)", re.DOTALL)


class Conversation(BaseModel):
    """A conversation in conversations.json."""

    uuid: str
    account: str | None = Field(None, validation_alias=AliasPath("account", "uuid"))
    created_at: str | None = None
    current_leaf_message_uuid: str | None = None
    # Each is validated separately, so that a bad one does not fail its conversation.
    chat_messages: list[Any] | None


class Block(BaseModel):
    """One part of a message: text, thinking, a tool's call or result, and so on."""

    type: str = "text"
    text: Any = None


class Message(BaseModel):
    """One of `chat_messages`. Its `attachments` are not the sender's words, and are not read."""

    uuid: str | None = None
    sender: Literal["human", "assistant"]
    created_at: str | None = None
    text: str | None = None
    content: list[Block] | None = None

    @cached_property
    def words(self) -> str:
        """`text` also has thinking, and notices in place of tools, so the blocks come first."""
        blocks = self.content or []
        texts = [each.text for each in blocks if each.type == "text"]
        words = "\n".join(each for each in texts if isinstance(each, str) and each.strip())
        if not words and len(texts) == len(blocks):
            words = self.text or ""
        if self.sender == "assistant":
            words = INLINE_THINKING.sub("", words)
        return without_markdown(without_citations(words))


def _string(message: Any, name: str) -> str:
    value = message.get(name) if isinstance(message, dict) else None
    return value if isinstance(value, str) else ""


def _latest_branch(messages: Sequence[Any], leaf_id: str | None) -> list[int]:
    """Return the positions of a branch's messages, in order. Older exports are a flat list.

    A message whose parent is not in the export follows the one before it, so that none is lost.
    """
    parents = [_string(each, "parent_message_uuid") for each in messages]
    if not any(parents):
        return list(range(len(messages)))
    positions = {_string(each, "uuid"): at for at, each in enumerate(messages)}
    positions.pop("", None)
    leaves = set(range(len(messages))) - {positions.get(each) for each in parents}
    latest = max(leaves, key=lambda at: (_string(messages[at], "created_at"), at), default=-1)
    at, branch = positions.get(leaf_id or "", latest), dict[int, None]()
    while at >= 0 and at not in branch:
        branch[at] = None
        at = -1 if parents[at] == ROOT else positions.get(parents[at], at - 1)
    return [*reversed(branch)] or list(range(len(messages)))


class ClaudeReader:
    """Turns each conversation into a session of its account's person."""

    name = "claude"

    def __init__(self, choices: Choices, accounts: Accounts) -> None:
        self._choices, self._accounts = choices, accounts
        self._private_paths: set[str] = set()

    @staticmethod
    def recognises(value: object) -> bool:
        return isinstance(value, dict) and "chat_messages" in value

    def read(self, record: Record) -> Iterator[Entry]:
        try:
            conversation = Conversation.model_validate(record.value)
            started_at = parse_time(conversation.created_at or "", "created_at")
        except ValidationError as invalid:
            yield BadRecord.of(record.place, invalid)
            return
        except InvalidArgument as invalid:
            yield BadRecord(record.place, str(invalid))
            return
        if not conversation.chat_messages:
            yield NoMessage()
            return
        person = yield from self._accounts.person_of(conversation.account)
        key = person["peer_key"]
        path = self._choices.scope_path or own_scope_path("/claude", key)
        if not self._choices.scope_path and path not in self._private_paths:
            self._private_paths.add(path)
            yield PrivateScope("This export", path, frozenset({key}))
        assistant = {"peer_key": self._choices.key_of(ASSISTANT), "peer_name": "Claude"}
        speakers = {
            "human": person | {"role": "user"},
            "assistant": assistant | {"role": "assistant", "with_peer_key": key},
        }
        for turn in self._turns(record, conversation, started_at):
            if not isinstance(turn, tuple):
                yield turn
                continue
            number, message, at = turn
            digest = fingerprint(key, conversation.uuid, message.uuid or number)
            fields = speakers[message.sender] | {
                "scope_path": path,
                "session_id": conversation.uuid,
                "content": message.words,
                "occurred_at": at.isoformat(),
                "request_id": f"claude:{digest}",
            }
            yield message_entry(f"{record.place}, message {number}", fields)

    def _turns(
        self, record: Record, conversation: Conversation, started_at: datetime | None
    ) -> Iterator[tuple[int, Message, datetime] | BadRecord | NoMessage]:
        """Yield each message that has words, with its number and its local time."""
        messages, latest = conversation.chat_messages or [], None
        branch = _latest_branch(messages, conversation.current_leaf_message_uuid)
        yield from [NoMessage()] * (len(messages) - len(branch))
        for position in branch:
            place = f"{record.place}, message {position + 1}"
            try:
                message = Message.model_validate(messages[position])
                at = parse_time(message.created_at or "", "created_at")
            except ValidationError as invalid:
                yield BadRecord.of(place, invalid)
                continue
            except InvalidArgument as invalid:
                yield BadRecord(place, str(invalid))
                continue
            if not message.words.strip():
                yield NoMessage()
                continue
            # A session's messages are ordered by time, so a time must never go backwards.
            latest = max(filter(None, (latest, at)), default=started_at)
            local = latest.astimezone() if latest else self._choices.at or record.modified_at
            yield position + 1, message, local
