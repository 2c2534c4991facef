"""Sends messages in order, in batches. Each has a request id, so any call is safe to repeat."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from memhouse.errors import InvalidArgument
from memhouse.ingest.v1 import directory_pb2, ingest_pb2
from memhouse.wire import names
from memhouse.wire.json_codec import Json
from memhouse_cli.commands.transfer.backfill_calls import RetryingCaller
from memhouse_cli.commands.transfer.backfill_report import BackfillReport
from memhouse_history.entries import BadRecord, PrivateScope, Said, sendable, sendable_path
from memhouse_store import scopes

BATCH_MESSAGES = 500
BATCH_BYTES = 8 * 2**20
EXPECTED_WARNING = "Only a turn with role user gives facts"  # every history has other roles
OPEN_TO_OTHERS = (
    "It is private, and people who are not in it ({}) can read {}, so its messages are left out. "
    "Set that scope's members with `memhouse scope private`, or choose another --scope."
)
WITH_PEER_FIELD = re.compile(r"messages\[(\d+)\]\.with_peer_key")
AMBIGUOUS_SESSION = "Several conversations have its session_id, so it needs with_peer_key or group."


@dataclass
class BatchSender:
    """Sends a history's messages, and makes the scopes of its private conversations private."""

    caller: RetryingCaller
    report: BackfillReport
    _batch: list[Said] = field(default_factory=list)
    _bytes: int = 0
    # These three are keyed by `scopes.fold(path)`, as the server may respell a path.
    _members: dict[str, set[str]] = field(default_factory=dict)  # of the scopes that are private
    _in_use: set[str] = field(default_factory=set)
    _skipped_scopes: set[str] = field(default_factory=set)

    def note_existing(self, listed: Iterable[Json]) -> None:
        for scope in listed:
            self._in_use.update(scopes.lineage(path := scopes.fold(scope["scope_path"])))
            if scope["private"]:
                members = {*scope["member_keys"]}
                self._members[path] = members & self._members.get(path, members)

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
            await self.caller.call(request, directory_pb2.SetScopeAccessResponse)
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
        self.report.stored += len(batch) - response.skipped_count
        self.report.stored_before += response.skipped_count
        for at in (at for at in response.differing_positions if batch[at].is_dated):
            self.report.add_differing(batch[at].place, "message")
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
                return await self.caller.call(request, ingest_pb2.IngestBatchResponse)
            except InvalidArgument as invalid:
                if not (found := WITH_PEER_FIELD.fullmatch(invalid.field or "")):
                    raise
                said = batch.pop(int(found[1]))
                cause = str(invalid) if said.message.with_peer_key else AMBIGUOUS_SESSION
                self.report.add(BadRecord(said.place, cause))
        return ingest_pb2.IngestBatchResponse()
