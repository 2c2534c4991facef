"""The client's methods for messages and sessions."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import Literal

from memhouse import answers
from memhouse.client.arguments import Content, Filter, Time, Turn, TurnRole
from memhouse.client.base_client import BaseClient
from memhouse.client.conversion import to_dataclass
from memhouse.client.results import Added, Said
from memhouse.wire.conversation_turns import conversation_turns
from memhouse.wire.framework_messages import normalise_request
from memhouse.wire.json_values import Json, Scalar


class MessageMethods(BaseClient):
    """Stores and lists messages."""

    async def add(
        self,
        messages: object,
        *,
        session_id: str,
        peer_key: str | None = None,
        peer_name: str | None = None,
        scope_path: str | None = None,
        request_id: str | None = None,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Scalar] | None = None,
        occurred_at: Time | None = None,
        group: bool = False,
        keep_system: bool = False,
    ) -> Added:
        """Store the new messages of a turn, all or none, in the conversation of the end user.

        messages: one or a list, as dicts or objects of OpenAI, Anthropic, LangChain or the Vercel
            AI SDK. A string is the user's. Those with nothing to store are skipped.
        peer_key: the end user.
        request_id: with the same id and the same messages, a repeat stores nothing twice.
        keep_system: also store system and developer prompts.
        """
        defaults = self._scope_and_peer(scope_path, peer_key) | {"peer_name": peer_name}
        defaults |= {"session_id": session_id, "request_id": request_id, "group": group or None}
        defaults |= {"tags": tags, "metadata": metadata, "occurred_at": occurred_at}
        turns = self._prepare_turns(conversation_turns(messages, defaults, keep_system=keep_system))
        if not turns:
            return Added([], [], [])
        response = await self._call("IngestBatch", {"messages": turns})
        people = [turn.get("with_peer_key") or turn.get("peer_key") for turn in turns]
        return Added(response["message_ids"], response["warnings"], people)

    async def ingest(
        self,
        content: Content,
        *,
        session_id: str,
        scope_path: str | None = None,
        peer_key: str | None = None,
        peer_name: str | None = None,
        role: TurnRole = "user",
        occurred_at: Time | None = None,
        request_id: str | None = None,
        group: bool = False,
        with_peer_key: str | None = None,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Scalar] | None = None,
        tool_calls: Sequence[object] | None = None,
    ) -> Said:
        """Store a message. Each person who uses a `session_id` gets a session of their own.

        group: join the one group of that id instead, whose members read each other's turns.
        with_peer_key: whose conversation a turn that is not a user's belongs to. By default the
            client's own Peer's, unless the client has also acted for somebody else.
        tags, metadata: to filter by later. The statements that it gives inherit them.
        """
        turn: Json = {"content": content, "session_id": session_id, "scope_path": scope_path}
        turn |= {"peer_key": peer_key, "peer_name": peer_name, "role": role}
        turn |= {"occurred_at": occurred_at, "request_id": request_id}
        turn |= {"tags": tags, "metadata": metadata, "tool_calls": tool_calls}
        turn |= {"group": group or None, "with_peer_key": with_peer_key}
        (turn,) = self._prepare_turns([normalise_request("Ingest", turn)])
        if not turn["content"]:
            return Said("", "skipped", [], turn["peer_key"], turn["with_peer_key"])
        return to_dataclass(Said, turn | await self._call("Ingest", turn))

    async def ingest_batch(
        self,
        messages: Iterable[Turn],
        *,
        priority: Literal["live", "backfill"] = "live",
        skip_stored: bool = False,
    ) -> answers.IngestBatchResponse:
        """Store up to 1,000 messages, all or none.

        A turn that is not a user's is for the nearest user of its scope and session in the batch.
        skip_stored: a request id that was used with another body is no conflict, and is skipped.
        """
        batch = normalise_request("IngestBatch", {"messages": [dict(each) for each in messages]})
        fields: Json = {"messages": self._prepare_turns(batch["messages"]), "priority": priority}
        fields |= {"skip_stored": skip_stored or None}
        return to_dataclass(answers.IngestBatchResponse, await self._call("IngestBatch", fields))

    async def sessions(
        self,
        *,
        scope_path: str | None = None,
        peer_key: str | None = None,
        include_descendants: bool = False,
        filter: Filter | None = None,  # noqa: A002 (the API's name)
        newest_first: bool = False,
        speaker_peer_key: str | None = None,
    ) -> AsyncIterator[answers.Session]:
        """Iterate over the reader's sessions. With a filter, over those with a matching message.

        speaker_peer_key: only those in which this Peer has spoken.
        """
        fields = self._scope_and_peer(scope_path, peer_key) | {"filter": filter}
        fields |= {"speaker_peer_key": speaker_peer_key}
        fields |= {"include_descendants": include_descendants, "newest_first": newest_first}
        async for item in self._paginate("ListSessions", fields):
            yield to_dataclass(answers.Session, item)

    async def messages(
        self,
        session_id: str,
        *,
        scope_path: str | None = None,
        peer_key: str | None = None,
        group: bool | None = None,
        filter: Filter | None = None,  # noqa: A002 (the API's name)
        newest_first: bool = False,
        page_size: int = 100,
    ) -> AsyncIterator[answers.Message]:
        """Iterate over the messages of one of the reader's sessions, oldest first.

        group: True for the group of that id, and False for the reader's own session. By default
            their own, or the group if they have none.
        page_size: how many to fetch at once. A page is fetched only when it is reached.
        """
        fields = self._scope_and_peer(scope_path, peer_key) | {"session_id": session_id}
        fields |= {"group": group, "filter": filter, "newest_first": newest_first}
        async for item in self._paginate("ListMessages", fields | {"page_size": page_size}):
            yield to_dataclass(answers.Message, item)

    async def message_status(
        self, message_id: str, *, peer_key: str | None = None
    ) -> answers.GetIngestStatusResponse:
        """Return a message's status, and those of its statements that the reader may see."""
        fields = {"message_id": message_id, "peer_key": self._reader(peer_key)}
        response = await self._call("GetIngestStatus", fields)
        return to_dataclass(answers.GetIngestStatusResponse, response)
