"""Sends messages in order, in batches. Each has a request id, so any call is safe to repeat."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import TypeVar

from google.protobuf.message import Message

from memhouse.errors import DeadlineExceeded, InvalidArgument, RateLimited, Unavailable
from memhouse.ingest.v1 import directory_pb2, ingest_pb2
from memhouse.wire import names
from memhouse_deploy.backfill.tally import Tally
from memhouse_history.entries import BadRecord, PrivateScope, Said, sendable, sendable_path
from memhouse_rpc.channels import Channels
from memhouse_store import scopes

BATCH_MESSAGES = 500
BATCH_BYTES = 8 * 2**20
PAUSES = (0.5, 1, 2, 4, 8, 15, 30)  # in seconds, between the tries of one call
MOST_DIFFERING_SHOWN = 10
EXPECTED = "Only a turn with role user gives facts"  # every history has others
OPEN_TO_OTHERS = (
    "It is private, and people who are not in it ({}) can read {}, so its messages are left out. "
    "Set that scope's members with `memhouse scope private`, or choose another --scope."
)
UNADDRESSED_FIELD = re.compile(r"messages\[(\d+)\]\.with_peer_key")
UNADDRESSED = "Several conversations have its session_id, so it needs with_peer_key or group."

Response = TypeVar("Response", bound=Message)


@dataclass
class Sender:
    channels: Channels
    credential: str
    tally: Tally
    stored: int = 0
    stored_before: int = 0
    differing: int = 0
    _batch: list[Said] = field(default_factory=list)
    _bytes: int = 0
    # These three go by folded paths, as the server may store a path in another spelling.
    _members: dict[str, set[str]] = field(default_factory=dict)  # of the scopes that are private
    _in_use: set[str] = field(default_factory=set)
    _withheld: set[str] = field(default_factory=set)
    _is_reached: bool = False

    async def read_scopes(self) -> None:
        request = directory_pb2.ListScopesRequest(page_size=1000)
        while True:
            page = await self._call(request, directory_pb2.ListScopesResponse)
            for scope in page.scopes:
                self._in_use.update(scopes.lineage(path := scopes.fold(scope.scope_path)))
                if scope.private:
                    members = {*scope.member_keys}
                    self._members[path] = members & self._members.get(path, members)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def close_scope(self, scope: PrivateScope) -> None:
        """A scope that is in use is never changed: an admin or an erasure may have made it so."""
        path = scopes.fold(scope.path)
        members = self._members.get(path)
        wanted = {sendable(key) for key in scope.member_keys if names.clean(key)}
        normal = set(map(names.normalise, wanted))
        if members is None and path not in self._in_use:
            request = directory_pb2.SetScopeAccessRequest(
                scope_path=sendable_path(scope.path), private=True, member_keys=sorted(wanted)
            )
            await self._call(request, directory_pb2.SetScopeAccessResponse)
            self._members[path] = wanted
        elif members is None or not members <= wanted | normal:
            self._withheld.add(path)
            others = ", ".join(sorted(members - wanted - normal)) if members else "everybody"
            self.tally.add(BadRecord(scope.place, OPEN_TO_OTHERS.format(others, scope.path)))
        elif set(map(names.normalise, members)) != normal:
            self.tally.warn(f"{scope.path} keeps its members, who are fewer than in the file.")

    async def add(self, said: Said) -> None:
        if self.withholds(said.message.scope_path):
            return
        self._batch.append(said)
        self._bytes += said.message.ByteSize()
        if len(self._batch) == BATCH_MESSAGES or self._bytes >= BATCH_BYTES:
            await self.flush()

    def withholds(self, scope_path: str) -> bool:
        return scopes.fold(scope_path) in self._withheld

    async def flush(self) -> None:
        batch, self._batch, self._bytes = self._batch, [], 0
        answer = await self._store(batch)
        self.stored += len(batch) - answer.skipped_count
        self.stored_before += answer.skipped_count
        for at in (at for at in answer.differing_positions if batch[at].is_dated):
            self.differing += 1
            if self.differing <= MOST_DIFFERING_SHOWN:
                self.tally.warn(f"{batch[at].place} differs from the stored message, which stays.")
        for warning in answer.warnings:
            if not warning.startswith(EXPECTED):
                self.tally.warn(f"For some messages: {warning}")

    async def _store(self, batch: list[Said]) -> ingest_pb2.IngestBatchResponse:
        """Only the server can tell that a reply has no one session. It then leaves `batch`."""
        while batch:
            request = ingest_pb2.IngestBatchRequest(
                messages=[said.message for said in batch],
                priority=ingest_pb2.PRIORITY_BACKFILL,
                skip_stored=True,
            )
            try:
                return await self._call(request, ingest_pb2.IngestBatchResponse)
            except InvalidArgument as invalid:
                if not (found := UNADDRESSED_FIELD.fullmatch(invalid.field or "")):
                    raise
                said = batch.pop(int(found[1]))
                cause = str(invalid) if said.message.with_peer_key else UNADDRESSED
                self.tally.add(BadRecord(said.place, cause))
        return ingest_pb2.IngestBatchResponse()

    async def _call(self, request: Message, response: type[Response]) -> Response:
        """A service that has never answered is not waited for."""
        pauses = iter(PAUSES if self._is_reached else ())
        while True:
            try:
                answer = await self.channels.call(request, response, self.credential)
            except (Unavailable, DeadlineExceeded, RateLimited) as error:
                if isinstance(error, RateLimited):
                    await asyncio.sleep(error.retry_after)
                elif pause := next(pauses, None):
                    await asyncio.sleep(pause)
                else:
                    raise
            else:
                self._is_reached = True
                return answer
