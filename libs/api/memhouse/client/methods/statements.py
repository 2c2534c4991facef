"""The client's methods for statements: notes and extracted facts."""

from collections.abc import AsyncIterator, Mapping, Sequence

from memhouse import answers
from memhouse.client.arguments import Filter, NoteKind, Time
from memhouse.client.base_client import BaseClient
from memhouse.client.conversion import to_dataclass
from memhouse.wire.json_values import Json, Scalar


class StatementMethods(BaseClient):
    """Reads, adds, corrects and validates statements."""

    async def remember(
        self,
        text: str,
        *,
        scope_path: str | None = None,
        peer_key: str | None = None,
        peer_name: str | None = None,
        kind: NoteKind = "fact",
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Scalar] | None = None,
        request_id: str | None = None,
        by_assistant: bool = False,
        occurred_at: Time | None = None,
    ) -> answers.Knowledge:
        """Store a text exactly as given, as a note of that Peer, or else of the key's own.

        by_assistant: the person's assistant wrote it, and keeps it in their memory.
        occurred_at: when it was written, if not now.
        """
        fields: Json = {"text": text, "scope_path": scope_path, "kind": kind, "tags": tags}
        fields |= {"peer_key": peer_key, "peer_name": peer_name, "metadata": metadata}
        fields |= {"request_id": request_id, "by_assistant": by_assistant}
        fields |= {"occurred_at": occurred_at}
        response = await self._call("Remember", self._with_defaults(fields))
        return to_dataclass(answers.Knowledge, response["knowledge"])

    async def explain(
        self, knowledge_id: str, *, peer_key: str | None = None
    ) -> answers.Explanation:
        """Return why a statement is believed: its sources, its decisions and its history."""
        fields = {"knowledge_id": knowledge_id, "peer_key": self._reader(peer_key)}
        return to_dataclass(
            answers.Explanation, (await self._call("Explain", fields))["explanation"]
        )

    async def history(
        self, knowledge_id: str, *, peer_key: str | None = None
    ) -> list[answers.HistoryEntry]:
        """Return how a fact changed over time, oldest first. Any of its statements' ids will do."""
        fields = {"knowledge_id": knowledge_id, "peer_key": self._reader(peer_key)}
        response = await self._call("GetHistory", fields)
        return [to_dataclass(answers.HistoryEntry, each) for each in response["entries"]]

    async def timeline(
        self,
        *,
        scope_path: str | None = None,
        peer_key: str | None = None,
        about_peer_key: str | None = None,
        include_descendants: bool = False,
        only_current: bool = False,
    ) -> AsyncIterator[answers.HistoryEntry]:
        """Iterate over what the reader may see about a person, and how it changed, latest first.

        about_peer_key: that person, if it is not the reader.
        """
        fields = self._scope_and_peer(scope_path, peer_key) | {"about_peer_key": about_peer_key}
        fields |= {"include_descendants": include_descendants, "only_current": only_current}
        async for item in self._paginate("ListTimeline", fields):
            yield to_dataclass(answers.HistoryEntry, item)

    async def correct(
        self, knowledge_id: str, text: str, *, peer_key: str | None = None
    ) -> answers.Knowledge:
        """Replace a wrong statement that the Peer said or wrote, and return the new one."""
        fields = {"knowledge_id": knowledge_id, "text": text, "peer_key": self._reader(peer_key)}
        return to_dataclass(answers.Knowledge, (await self._call("Correct", fields))["knowledge"])

    async def forget(
        self, knowledge_id: str, *, peer_key: str | None = None
    ) -> answers.ForgetResponse:
        """Take a statement that the Peer said or wrote, and its words, out of every read."""
        fields = {"knowledge_id": knowledge_id, "peer_key": self._reader(peer_key)}
        return to_dataclass(answers.ForgetResponse, await self._call("Forget", fields))

    async def make_private(
        self, knowledge_id: str, *, peer_key: str | None = None
    ) -> answers.Knowledge:
        """Hide a statement that a person said from other readers. The result may have a new id."""
        fields = {"knowledge_id": knowledge_id, "peer_key": self._reader(peer_key)}
        return to_dataclass(
            answers.Knowledge, (await self._call("MakePrivate", fields))["knowledge"]
        )

    async def knowledge(
        self,
        *,
        scope_path: str | None = None,
        peer_key: str | None = None,
        state: str | None = None,
        include_descendants: bool = False,
        filter: Filter | None = None,  # noqa: A002 (the API's name)
        contains: str | None = None,
        as_of: Time | None = None,
    ) -> AsyncIterator[answers.Knowledge]:
        """Iterate over the statements that the reader may see, oldest first.

        contains: only those that have each of these words.
        as_of: those that were valid at that time. It does not go with `state`.
        """
        fields = self._scope_and_peer(scope_path, peer_key) | {"filter": filter}
        fields |= {"include_descendants": include_descendants, "contains": contains, "as_of": as_of}
        async for item in self._paginate("ListKnowledge", fields | {"state": state}):
            yield to_dataclass(answers.Knowledge, item)

    async def next_question(
        self, *, session_id: str, scope_path: str | None = None, peer_key: str | None = None
    ) -> answers.Question | None:
        """Return the validation question to ask the person in this session, if there is one."""
        fields = self._scope_and_peer(scope_path, peer_key) | {"session_id": session_id}
        question = (await self._call("NextQuestion", fields))["question"]
        return to_dataclass(answers.Question, question) if question else None

    async def answer_question(
        self, question_id: str, message_id: str
    ) -> answers.AnswerQuestionResponse:
        """Answer a validation question with the id of the person's own reply."""
        fields = {"question_id": question_id, "message_id": message_id}
        return to_dataclass(
            answers.AnswerQuestionResponse, await self._call("AnswerQuestion", fields)
        )

    async def statement(
        self, knowledge_id: str, *, peer_key: str | None = None
    ) -> answers.Knowledge:
        """Return one statement."""
        fields = {"knowledge_id": knowledge_id, "peer_key": self._reader(peer_key)}
        explanation = (await self._call("Explain", fields))["explanation"]
        return to_dataclass(answers.Knowledge, explanation["knowledge"])
