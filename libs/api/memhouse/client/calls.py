"""The client's calls."""

import time
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Literal, NotRequired, Self, TypedDict, overload

from memhouse import answers
from memhouse.client.connection import Connection
from memhouse.client.values import typed
from memhouse.errors import DeadlineExceeded, InvalidArgument, NotFound
from memhouse.wire.json_codec import Json

Role = Literal["user", "assistant", "system", "tool"]
Time = datetime | str

POLL_SECONDS = 25  # less than proxies commonly let a request last


class Turn(TypedDict):
    """One message of a batch."""

    content: str
    session_id: str
    scope_path: NotRequired[str]
    peer_key: NotRequired[str]
    peer_name: NotRequired[str]
    role: NotRequired[Role]
    occurred_at: NotRequired[Time]
    request_id: NotRequired[str]
    group: NotRequired[bool]
    with_peer_key: NotRequired[str]


@dataclass(frozen=True)
class Said(answers.IngestResponse):
    peer_key: str | None
    """The speaker."""
    with_peer_key: str | None = None
    """The person that a reply was sent for. `wait` reads for them, or else for the speaker."""


@dataclass(frozen=True)
class Uploaded(answers.UploadDocumentResponse):
    peer_key: str | None
    """The uploader, for whom `wait` reads."""


class AsyncClient(Connection):
    """A connection to memhouse for asyncio. Keep one, and close it when the program ends."""

    _blocking = False

    async def ingest(
        self,
        content: str,
        *,
        session_id: str,
        scope_path: str | None = None,
        peer_key: str | None = None,
        peer_name: str | None = None,
        role: Role = "user",
        occurred_at: Time | None = None,
        request_id: str | None = None,
        group: bool = False,
        with_peer_key: str | None = None,
    ) -> Said:
        """Store a message. Each person who uses a `session_id` gets a session of their own.

        group: join the one group of that id instead, whose members read each other's turns.
        with_peer_key: whose conversation a turn that is not a user's belongs to. By default the
            client's own Peer's, unless the client has also acted for somebody else.
        """
        turn: Json = {"content": content, "session_id": session_id, "scope_path": scope_path}
        turn |= {"peer_key": peer_key, "peer_name": peer_name, "role": role}
        turn |= {"occurred_at": occurred_at, "request_id": request_id}
        (turn,) = self._turns([turn | {"group": group or None, "with_peer_key": with_peer_key}])
        return typed(Said, turn | await self._ask("Ingest", turn))

    async def ingest_batch(
        self, messages: Iterable[Turn], *, priority: Literal["live", "backfill"] = "live"
    ) -> answers.IngestBatchResponse:
        """Store up to 1,000 messages, all or none.

        A turn that is not a user's is for the nearest user of its scope and session in the batch.
        """
        fields = {"messages": self._turns(map(dict, messages)), "priority": priority}
        return typed(answers.IngestBatchResponse, await self._ask("IngestBatch", fields))

    async def add_document(
        self,
        file: str | PathLike[str] | bytes,
        *,
        key: str | None = None,
        scope_path: str | None = None,
        peer_key: str | None = None,
        occurred_at: Time | None = None,
        shared: bool | None = None,
    ) -> Uploaded:
        """Store a file, by its path or its bytes, as the next version of the document `key`.

        The key is the file's name by default. Bytes need one, such as "notes.md".
        A person's upload is theirs alone unless it is `shared`. An agent's own is shared,
        and is refused with `shared=False`.
        """
        if isinstance(file, bytes) and not key:
            raise InvalidArgument("Bytes need a key, such as notes.md.", "key")
        name = key if isinstance(file, bytes) else Path(file).name
        fields = self._place(scope_path, peer_key)
        fields |= {"key": key or name, "file_name": name, "occurred_at": occurred_at}
        fields |= {"shared": shared}
        with _opened(file) as content:
            answer = await self._ask("UploadDocument", fields, content)
        return typed(Uploaded, answer | {"peer_key": fields["peer_key"]})

    @overload
    async def wait(
        self, accepted: Said | str, *, seconds: float = 300, peer_key: str | None = None
    ) -> answers.GetIngestStatusResponse: ...
    @overload
    async def wait(
        self,
        accepted: answers.UploadDocumentResponse,
        *,
        seconds: float = 300,
        peer_key: str | None = None,
    ) -> answers.GetDocumentResponse: ...
    @overload
    async def wait(
        self, accepted: answers.EraseResponse, *, seconds: float = 300
    ) -> answers.GetErasureResponse: ...
    async def wait(
        self, accepted: object, *, seconds: float = 300, peer_key: str | None = None
    ) -> Any:
        """Return the status of a message (or its id), an upload or an erasure, once it has settled.

        It may have failed: see `status`. After `seconds`, this raises DeadlineExceeded.
        """
        sent_for = _sent_for(accepted) if peer_key is None else None
        rpc, fields, kind = _status_of(accepted, sent_for or self._reader(peer_key))
        give_up = time.monotonic() + seconds
        while True:
            left = max(give_up - time.monotonic(), 0)
            try:
                answer = await self._ask(rpc, fields | {"wait": round(min(left, POLL_SECONDS), 3)})
            except NotFound:
                # The reader was a guess, as for a batch's id. A relay may ask for nobody instead.
                if peer_key or not fields.pop("peer_key", None):
                    raise
                continue
            if answer["status"] != "pending":
                return typed(kind, answer)
            if time.monotonic() >= give_up:
                cause = f" ({answer['last_error_class']})" if answer["last_error_class"] else ""
                raise DeadlineExceeded(f"It is stored, but still pending{cause}.")

    async def search(
        self,
        query: str,
        *,
        scope_path: str | None = None,
        peer_key: str | None = None,
        limit: int = 10,
        as_of: Time | None = None,
        types: Sequence[Literal["knowledge", "message", "chunk"]] = (),
        include_descendants: bool = False,
    ) -> answers.SearchResponse:
        """Find what the reader may see at a scope and its ancestors."""
        fields = self._place(scope_path, peer_key) | {"query": query, "limit": limit}
        fields |= {"as_of": as_of, "types": types, "include_descendants": include_descendants}
        return typed(answers.SearchResponse, await self._ask("Search", fields))

    async def context(
        self,
        *,
        scope_path: str | None = None,
        peer_key: str | None = None,
        session_id: str | None = None,
        budget_chars: int | None = None,
    ) -> answers.GetContextResponse:
        """Give what an agent should know, with `text` ready for its prompt."""
        fields = self._place(scope_path, peer_key)
        fields |= {"session_id": session_id, "budget_chars": budget_chars}
        return typed(answers.GetContextResponse, await self._ask("GetContext", fields))

    async def explain(
        self, knowledge_id: str, *, peer_key: str | None = None
    ) -> answers.Explanation:
        """Tell why a statement is believed: its sources, its decisions and its history."""
        fields = {"knowledge_id": knowledge_id, "peer_key": self._reader(peer_key)}
        return typed(answers.Explanation, (await self._ask("Explain", fields))["explanation"])

    async def make_private(
        self, knowledge_id: str, *, peer_key: str | None = None
    ) -> answers.Knowledge:
        """Take what a person said back from other readers. The result may have a new id."""
        fields = {"knowledge_id": knowledge_id, "peer_key": self._reader(peer_key)}
        return typed(answers.Knowledge, (await self._ask("MakePrivate", fields))["knowledge"])

    async def share_scope(
        self, scope_path: str, *, include_past: bool = False, preview: bool = False
    ) -> answers.SharingCounts:
        """Show every reader the facts that are said at a scope and below. It needs an admin's key.

        Personal facts and messages stay private. With `preview`, this only counts.
        """
        fields = {"scope_path": scope_path, "include_past": include_past, "preview": preview}
        answer = await self._ask("SetScopeSharing", fields | {"shared": True})
        return typed(answers.SharingCounts, answer["counts"])

    async def unshare_scope(
        self, scope_path: str, *, include_past: bool = False, preview: bool = False
    ) -> answers.SharingCounts:
        """End that. What is shared already stays so, unless `include_past` is set."""
        fields = {"scope_path": scope_path, "include_past": include_past, "preview": preview}
        answer = await self._ask("SetScopeSharing", fields | {"shared": False})
        return typed(answers.SharingCounts, answer["counts"])

    async def erase(
        self,
        *,
        message_id: str | None = None,
        session_id: str | None = None,
        document_id: str | None = None,
        peer_key: str | None = None,
        scope_path: str | None = None,
        with_peer_key: str | None = None,
        group: bool = False,
        preview: bool = False,
    ) -> answers.EraseResponse:
        """Erase a message, a session, a document or a person, for good. It needs an admin's key.

        `scope_path`, and `with_peer_key` or `group`, choose among the sessions that have one id.
        The client's own `peer_key` and `scope_path` play no part.
        """
        fields: Json = {"message_id": message_id, "session_id": session_id, "preview": preview}
        fields |= {"document_id": document_id, "peer_key": peer_key, "scope_path": scope_path}
        fields |= {"with_peer_key": with_peer_key, "group": group or None}
        return typed(answers.EraseResponse, await self._ask("Erase", fields))

    async def delete_document(self, document_id: str) -> answers.DeleteDocumentResponse:
        """Take a document out of search, and retract what it alone supported. Its bytes stay."""
        answer = await self._ask("DeleteDocument", {"document_id": document_id})
        return typed(answers.DeleteDocumentResponse, answer)

    async def knowledge(
        self,
        *,
        scope_path: str | None = None,
        peer_key: str | None = None,
        state: str | None = None,
        include_descendants: bool = False,
    ) -> AsyncIterator[answers.Knowledge]:
        """Go through the statements that the reader may see, oldest first."""
        fields = self._place(scope_path, peer_key) | {"include_descendants": include_descendants}
        async for item in self._each("ListKnowledge", fields | {"state": state}):
            yield typed(answers.Knowledge, item)

    async def documents(
        self,
        *,
        scope_path: str | None = None,
        peer_key: str | None = None,
        status: str | None = None,
        include_descendants: bool = False,
    ) -> AsyncIterator[answers.Document]:
        """Go through the documents, oldest first."""
        fields = self._place(scope_path, peer_key) | {"include_descendants": include_descendants}
        async for item in self._each("ListDocuments", fields | {"status": status}):
            yield typed(answers.Document, item)

    async def next_question(
        self, *, session_id: str, scope_path: str | None = None, peer_key: str | None = None
    ) -> answers.Question | None:
        """Give the validation question to put to the person in this session, if there is one."""
        fields = self._place(scope_path, peer_key) | {"session_id": session_id}
        question = (await self._ask("NextQuestion", fields))["question"]
        return typed(answers.Question, question) if question else None

    async def answer_question(
        self, question_id: str, message_id: str
    ) -> answers.AnswerQuestionResponse:
        """Point to the person's own turn that answers a question."""
        fields = {"question_id": question_id, "message_id": message_id}
        return typed(answers.AnswerQuestionResponse, await self._ask("AnswerQuestion", fields))

    async def call(self, rpc: str, /, **fields: object) -> Json:
        """Make any RPC by its name, such as "CreateKey". Fields and answer are as in REST."""
        return await self._ask(rpc, fields)

    async def each(self, rpc: str, /, **fields: object) -> AsyncIterator[Any]:
        """Go through the items on every page of an RPC such as "ListKeys"."""
        async for item in self._each(rpc, fields):
            yield item

    async def close(self) -> None:
        await self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _sent_for(accepted: object) -> str | None:
    if isinstance(accepted, Said):
        return accepted.with_peer_key or accepted.peer_key
    return accepted.peer_key if isinstance(accepted, Uploaded) else None


def _status_of(accepted: object, reader: str | None) -> tuple[str, Json, type]:
    match accepted:
        case str(message_id) | Said(message_id=message_id):
            fields = {"message_id": message_id, "peer_key": reader}
            return "GetIngestStatus", fields, answers.GetIngestStatusResponse
        case answers.UploadDocumentResponse(document_id=document_id):
            fields = {"document_id": document_id, "peer_key": reader}
            return "GetDocument", fields, answers.GetDocumentResponse
        case answers.EraseResponse(erasure_id=str(erasure_id)):
            return "GetErasure", {"erasure_id": erasure_id}, answers.GetErasureResponse
    raise InvalidArgument("Only a message, an upload or an erasure can be waited for.", "accepted")


def _opened(file: str | PathLike[str] | bytes) -> BinaryIO:
    return BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb")
