"""Who is calling, and what they may do. Keys, jobs and the operator are all judged here."""

from dataclasses import dataclass, field
from typing import TypeAlias
from uuid import UUID

from memhouse.api.v1.options_pb2 import (
    PERMISSION_ADMINISTER,
    PERMISSION_COLLECT,
    PERMISSION_EXTRACT,
    PERMISSION_INDEX,
    PERMISSION_INGEST,
    PERMISSION_INSPECT,
    PERMISSION_OPERATE,
    PERMISSION_PROCESS,
    PERMISSION_PROVISION,
    PERMISSION_READ,
    PERMISSION_RECONCILE,
    PERMISSION_SYNC,
)
from memhouse.api.v1.options_pb2 import Permission as PermissionEnum
from memhouse.errors import PermissionDenied
from memhouse_store import scopes
from memhouse_store.leases import Lease
from memhouse_store.runs import Kind

Permission: TypeAlias = "PermissionEnum.ValueType"

ROLES: dict[str, frozenset[Permission]] = {
    "reader": frozenset({PERMISSION_READ}),
    "member": frozenset({PERMISSION_READ, PERMISSION_INGEST}),
    "curator": frozenset({PERMISSION_READ, PERMISSION_INGEST, PERMISSION_INSPECT}),
    "admin": frozenset(
        {PERMISSION_READ, PERMISSION_INGEST, PERMISSION_INSPECT, PERMISSION_ADMINISTER}
    ),
}

JOBS: dict[Kind, frozenset[Permission]] = {
    Kind.EXTRACTION: frozenset({PERMISSION_EXTRACT}),
    Kind.DOCUMENT: frozenset({PERMISSION_PROCESS}),
    Kind.SYNC: frozenset({PERMISSION_SYNC}),
    Kind.COLLECT: frozenset({PERMISSION_COLLECT}),
    Kind.REFRESH: frozenset({PERMISSION_INDEX}),
    Kind.RECONCILE: frozenset({PERMISSION_RECONCILE}),
}


@dataclass(frozen=True, slots=True)
class Allow:
    scope_path: str
    permissions: frozenset[Permission]


@dataclass(frozen=True, slots=True)
class Caller:
    actor: str  # as the audit chain names it
    account: UUID | None  # None for the operator
    allows: tuple[Allow, ...]
    denies: tuple[str, ...] = ()
    peer_key: str | None = None  # None for an internal caller
    pinned: bool = False
    lease: Lease | None = None
    credential: str = field(default="", repr=False)  # to pass along to another service

    @property
    def run(self) -> Lease:
        if self.lease is None:
            raise PermissionDenied("Only a run can make this call.")
        return self.lease

    @property
    def account_id(self) -> UUID:
        if self.account is None:
            raise PermissionDenied("The operator's credential belongs to no Account.")
        return self.account

    def may(self, permission: Permission, scope_path: str = scopes.ROOT) -> bool:
        if any(scopes.covers(denied, scope_path) for denied in self.denies):
            return False
        return any(
            permission in allow.permissions and scopes.covers(allow.scope_path, scope_path)
            for allow in self.allows
        )

    def may_somewhere(self, permission: Permission) -> bool:
        if permission == PERMISSION_ADMINISTER:
            # It reaches the whole Account: with any less, an admin could mint a wider key.
            return self.may(permission) and not self.denies
        return any(self.may(permission, allow.scope_path) for allow in self.allows)

    def require(self, permission: Permission, scope_path: str, field: str = "scope_path") -> None:
        if not self.may(permission, scope_path):
            raise PermissionDenied(f"This credential's grants do not cover {field}.", field)

    def acting_key(self, named: str, field: str = "peer_key") -> str | None:
        """The Peer that the call speaks or reads for. Naming one lends no authority."""
        if self.pinned and named and named != self.peer_key:
            raise PermissionDenied(f"This key is pinned to a Peer other than {field}.", field)
        return named or self.peer_key


OPERATOR = Caller("operator", None, (Allow(scopes.ROOT, frozenset({PERMISSION_OPERATE})),))


def provisioner(account_id: UUID) -> Caller:
    return Caller("operator", account_id, (Allow(scopes.ROOT, frozenset({PERMISSION_PROVISION})),))


def job_caller(lease: Lease) -> Caller:
    allow = Allow(scopes.ROOT, JOBS[lease.kind])
    return Caller(f"run:{lease.run_id}", lease.account_id, (allow,), lease=lease)
