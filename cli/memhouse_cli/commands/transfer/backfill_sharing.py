"""Shares the scopes of public channels, and keeps those of private conversations unshared."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from memhouse.governance.v1.sharing_pb2 import SetScopeSharingRequest
from memhouse.wire.json_codec import Json
from memhouse_cli.commands.transfer.backfill_report import BackfillReport
from memhouse_cli.rpc import call
from memhouse_deploy.settings import Settings
from memhouse_history.entries import sendable_path
from memhouse_store import scopes

LEFT_UNSHARED = (
    "Public channels whose scopes were in use already, or were unshared, stay unshared: {}. "
    "To share one, run `memhouse scope share PATH --include-past`."
)
NO_LONGER_SHARED = "{} holds a private conversation, so it is no longer shared."
MAX_PATHS_SHOWN = 10


@dataclass
class ScopeSharer:
    """Sets the sharing of a history's scopes, without overriding what an admin has chosen."""

    settings: Settings  # its `api_key` is an admin's
    report: BackfillReport
    _shared: dict[str, bool] = field(default_factory=dict)  # of each scope, by folded path
    _in_use: set[str] = field(default_factory=set)
    _left_unshared: list[str] = field(default_factory=list)

    def note_existing(self, listed: Iterable[Json]) -> None:
        for scope in listed:
            self._note(scope["scope_path"], shared=scope["shared"])

    async def share(self, path: str) -> None:
        """Only a new scope is shared: an admin may have unshared one that exists."""
        is_shared, *above = self._sharing_upwards(path)
        if scopes.fold(path) not in self._in_use and (is_shared or not any(above)):
            await self._set(path, shared=True)
        elif not is_shared:
            self._left_unshared.append(path)
            self.report.shared_scopes.discard(path)

    async def keep_unshared(self, path: str) -> None:
        """Unshare it explicitly, so that it stays unshared if a scope above it is shared later."""
        if self._shared.get(scopes.fold(path)):
            self.report.warn(NO_LONGER_SHARED.format(path))
        await self._set(path, shared=False)

    def warn_about_unshared(self) -> None:
        if paths := sorted(self._left_unshared):
            more = len(paths) - MAX_PATHS_SHOWN
            shown = ", ".join(paths[:MAX_PATHS_SHOWN]) + f" and {more:,} more" * (more > 0)
            self.report.warn(LEFT_UNSHARED.format(shown))

    def _sharing_upwards(self, path: str) -> list[bool]:
        """Whether each existing scope from the path up is shared. The path inherits the first."""
        upwards = scopes.lineage(scopes.fold(path))
        known = [self._shared[each] for each in upwards if each in self._shared]
        return known or [False]

    def _note(self, path: str, *, shared: bool) -> None:
        self._shared[path := scopes.fold(path)] = shared
        self._in_use.update(scopes.lineage(path))

    async def _set(self, path: str, *, shared: bool) -> None:
        await call(
            self.settings,
            "api_key",
            SetScopeSharingRequest,
            scope_path=sendable_path(path),
            shared=shared,
        )
        self._note(path, shared=shared)
