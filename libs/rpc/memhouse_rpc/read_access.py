"""Resolves the reader and the readable scopes of a call. SQL decides which rows they see there."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memhouse.api.v1.options_pb2 import PERMISSION_READ
from memhouse_rpc.caller import Caller
from memhouse_rpc.scope_access import folded_lineage
from memhouse_store import scopes
from memhouse_store.database import Store
from memhouse_store.read_routine import ReadRoutine
from memhouse_store.sql import Query
from memhouse_store.unit_of_work import UnitOfWork


class ScopeSelection(NamedTuple):
    """The scopes that a read asks for. The SQL function `read_access` drops the private ones."""

    reader_key: str | None
    ids: list[UUID]  # of those scopes at or above its path that the caller's grants cover
    root_id: UUID | None  # if the root is among them
    prefix: str | None  # of its descendants, if it asks for them. Grants may not cover them all.
    # The scopes that may close these, in any spelling. See `folded_lineage`.
    access_ids: object
    folded_paths: object
    folded_prefix: str | None

    @classmethod
    def at(
        cls, caller: Caller, path: str, peer_key: str = "", *, descendants: bool = False
    ) -> "ScopeSelection":
        account_id, lineage = caller.account_id, scopes.lineage(path)
        closing = folded_lineage(account_id, path)
        return cls(
            caller.acting_key(peer_key),
            [scopes.id_of(account_id, p) for p in lineage if caller.may(PERMISSION_READ, p)],
            scopes.id_of(account_id, scopes.ROOT) if caller.may(PERMISSION_READ) else None,
            scopes.descendant_prefix(path) if descendants else None,
            closing["access_ids"],
            closing["folded_paths"],
            scopes.descendant_prefix(scopes.fold(path)) if descendants else None,
        )

    @classmethod
    def required(
        cls, caller: Caller, scope_path: str, peer_key: str, *, descendants: bool = False
    ) -> "ScopeSelection":
        """Like `at`, but the caller's grants must cover the scope itself.

        With `descendants`, one below it will do, so that a read at the root covers all the grants.
        """
        path = scopes.parse(scope_path)
        below = (each.scope_path for each in caller.allows if scopes.covers(path, each.scope_path))
        if not (descendants and any(caller.may(PERMISSION_READ, each) for each in below)):
            caller.require(PERMISSION_READ, path)
        return cls.at(caller, path, peer_key, descendants=descendants)

    def is_granted_to(self, caller: Caller) -> bool:
        """Whether the caller's grants cover every selected scope, so that none need be dropped."""
        if self.prefix is None:
            return True
        path = self.prefix[:-1] or scopes.ROOT
        is_denied_below = any(scopes.covers(path, denied) for denied in caller.denies)
        return caller.may(PERMISSION_READ, path) and not is_denied_below

    def narrowed_to(self, access: "ReadAccess") -> "ScopeSelection":
        return self._replace(ids=access.scope_ids, prefix=None)


class _AccessRow(NamedTuple):
    reader_id: UUID | None
    scope_ids: list[UUID]
    paths: list[str]


SELECT_ACCESS = Query(_AccessRow, "SELECT * FROM ingest.read_access(:selection)")
READ_ACCESS = ReadRoutine(_AccessRow, "read_access", "selection")


@dataclass(frozen=True, slots=True)
class ReadAccess:
    """The Peer that a read is for, and the scopes that it covers."""

    reader_id: UUID | None  # with None, only what every reader may see is visible
    paths: dict[UUID, str]  # by scope id

    @classmethod
    async def read(cls, store: Store, caller: Caller, selection: ScopeSelection) -> "ReadAccess":
        """In a round trip of its own."""
        row = await READ_ACCESS.call(store, caller.account_id, selection=selection)
        return _granted(row, caller, selection)

    @property
    def scope_ids(self) -> list[UUID]:
        return list(self.paths)

    @property
    def nearest_first(self) -> list[UUID]:
        return sorted(self.paths, key=lambda scope_id: -len(self.paths[scope_id]))

    def path_of(self, scope_id: UUID) -> str:
        """The path to show for a scope. One that this read does not cover is shown as the root."""
        return self.paths.get(scope_id, scopes.ROOT)


def _granted(row: _AccessRow, caller: Caller, selection: ScopeSelection) -> ReadAccess:
    paths = dict(zip(row.scope_ids, row.paths, strict=True))
    if not selection.is_granted_to(caller):
        paths = {each: path for each, path in paths.items() if caller.may(PERMISSION_READ, path)}
    return ReadAccess(row.reader_id, paths)


async def require_read_access(
    uow: UnitOfWork, caller: Caller, scope_path: str, peer_key: str, *, descendants: bool = False
) -> ReadAccess:
    """Like `read_access_at`, with the check of `ScopeSelection.required`."""
    selection = ScopeSelection.required(caller, scope_path, peer_key, descendants=descendants)
    return _granted(await uow.one(SELECT_ACCESS, selection=selection), caller, selection)


async def read_access_at(
    uow: UnitOfWork, caller: Caller, path: str, peer_key: str = "", *, descendants: bool = False
) -> ReadAccess:
    """The readable scopes among this one and its ancestors, and optionally its descendants."""
    selection = ScopeSelection.at(caller, path, peer_key, descendants=descendants)
    return _granted(await uow.one(SELECT_ACCESS, selection=selection), caller, selection)
