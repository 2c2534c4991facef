"""Sends messages in order, in batches. Each has a request id, so any call is safe to repeat."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import TypeVar

from google.protobuf.message import Message

from memhouse.errors import DeadlineExceeded, InvalidArgument, RateLimited, Unavailable
from memhouse.ingest.v1 import directory_pb2, ingest_pb2
from memhouse.wire import names
from memhouse_cli.commands.transfer.backfill_report import BackfillReport
from memhouse_history.entries import BadRecord, PrivateScope, Said, sendable, sendable_path
from memhouse_rpc.channels import Channels
from memhouse_store import scopes

BATCH_MESSAGES = 500
BATCH_BYTES = 8 * 2**20
RETRY_DELAYS_SECONDS = (0.5, 1, 2, 4, 8, 15, 30)
MAX_DIFFERING_SHOWN = 10
EXPECTED_WARNING = "Only a turn with role user gives facts"  # every history has other roles
OPEN_TO_OTHERS = (
    "It is private, and people who are not in it ({}) can read {}, so its messages are left out. "
    "Set that scope's members with `memhouse scope private`, or choose another --scope."
)
WITH_PEER_FIELD = re.compile(r"messages\[(\d+)\]\.with_peer_key")
AMBIGUOUS_SESSION = "Several conversations have its session_id, so it needs with_peer_key or group."

Response = TypeVar("Response", bound=Message)


@dataclass
class BatchSender:
    """Sends a history's messages, and makes the scopes of its private conversations private."""

    channels: Channels
    credential: str
    report: BackfillReport
    stored: int = 0
    stored_before: int = 0
    differing: int = 0
    _batch: list[Said] = field(default_factory=list)
    _bytes: int = 0
    # These three are keyed by `scopes.fold(path)`, as the server may respell a path.
    _members: dict[str, set[str]] = field(default_factory=dict)  # of the scopes that are private
    _in_use: set[str] = field(default_factory=set)
    _skipped_scopes: set[str] = field(default_factory=set)
    _has_answered: bool = False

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

    async def make_private(self, scope: PrivateScope) -> None:
        """Make a new scope private. Skip the messages of an existing one that outsiders can read.

        An existing scope is never changed: an admin or an erasure may have set its members.
        """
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
            self._skipped_scopes.add(path)
            others = ", ".join(sorted(members - wanted - normal)) if members else "everybody"
            self.report.add(BadRecord(scope.place, OPEN_TO_OTHERS.format(others, scope.path)))
        elif set(map(names.normalise, members)) != normal:
            self.report.warn(f"{scope.path} keeps its members, who are fewer than in the file.")

    async def add(self, said: Said) -> None:
        if self.skips_scope(said.message.scope_path):
            return
        self._batch.append(said)
        self._bytes += said.message.ByteSize()
        if len(self._batch) == BATCH_MESSAGES or self._bytes >= BATCH_BYTES:
            await self.flush()

    def skips_scope(self, scope_path: str) -> bool:
        return scopes.fold(scope_path) in self._skipped_scopes

    async def flush(self) -> None:
        batch, self._batch, self._bytes = self._batch, [], 0
        response = await self._store(batch)
        self.stored += len(batch) - response.skipped_count
        self.stored_before += response.skipped_count
        for at in (at for at in response.differing_positions if batch[at].is_dated):
            self.differing += 1
            if self.differing <= MAX_DIFFERING_SHOWN:
                self.report.warn(f"{batch[at].place} differs from the stored message, which stays.")
        for warning in response.warnings:
            if not warning.startswith(EXPECTED_WARNING):
                self.report.warn(f"For some messages: {warning}")

    async def _store(self, batch: list[Said]) -> ingest_pb2.IngestBatchResponse:
        """A reply whose session the server finds ambiguous is reported and taken out of `batch`."""
        while batch:
            request = ingest_pb2.IngestBatchRequest(
                messages=[said.message for said in batch],
                priority=ingest_pb2.PRIORITY_BACKFILL,
                skip_stored=True,
            )
            try:
                return await self._call(request, ingest_pb2.IngestBatchResponse)
            except InvalidArgument as invalid:
                if not (found := WITH_PEER_FIELD.fullmatch(invalid.field or "")):
                    raise
                said = batch.pop(int(found[1]))
                cause = str(invalid) if said.message.with_peer_key else AMBIGUOUS_SESSION
                self.report.add(BadRecord(said.place, cause))
        return ingest_pb2.IngestBatchResponse()

    async def _call(self, request: Message, response_type: type[Response]) -> Response:
        """Retry through an outage, but fail at once if the service has never answered."""
        delays = iter(RETRY_DELAYS_SECONDS if self._has_answered else ())
        while True:
            try:
                response = await self.channels.call(request, response_type, self.credential)
            except (Unavailable, DeadlineExceeded, RateLimited) as error:
                if isinstance(error, RateLimited):
                    await asyncio.sleep(error.retry_after)
                elif delay := next(delays, None):
                    await asyncio.sleep(delay)
                else:
                    raise
            else:
                self._has_answered = True
                return response
