"""Authorisation: who is calling, and which permissions they have in which scopes."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TypeAlias
from uuid import UUID

from memhouse.api.v1.options_pb2 import (
    PERMISSION_ADMINISTER,
    PERMISSION_CURATE,
    PERMISSION_EXPORT,
    PERMISSION_GOVERN,
    PERMISSION_INGEST,
    PERMISSION_INSPECT,
    PERMISSION_OPERATE,
    PERMISSION_PROVISION,
    PERMISSION_READ,
    PERMISSION_RECEIPT,
    PERMISSION_SELF,
)
from memhouse.api.v1.options_pb2 import Permission as PermissionEnum
from memhouse.errors import PermissionDenied
from memhouse_jobs.leases import Lease
from memhouse_store import scopes
from memhouse_store.replicas import Position

Permission: TypeAlias = "PermissionEnum.ValueType"

ROLES: dict[str, frozenset[Permission]] = {
    "reader": frozenset({PERMISSION_READ}),
    "member": frozenset({PERMISSION_READ, PERMISSION_INGEST}),
    "curator": frozenset({PERMISSION_READ, PERMISSION_INGEST, PERMISSION_INSPECT}),
    "admin": frozenset(
        {PERMISSION_READ, PERMISSION_INGEST, PERMISSION_INSPECT, PERMISSION_ADMINISTER}
    ),
}

# What a role also gives to a signed-in person, but never to an API key.
PERSON_PERMISSIONS: dict[str, frozenset[Permission]] = {
    "curator": frozenset({PERMISSION_CURATE}),
    "admin": frozenset({PERMISSION_CURATE, PERMISSION_GOVERN}),
}
PERSON_ONLY = frozenset({PERMISSION_SELF, PERMISSION_CURATE, PERMISSION_GOVERN})

SIGN_IN_REQUIRED = "Only a signed-in person can make this call. No key can, whatever its role."


def _missing_role_message(permissions: Collection[Permission]) -> str:
    for role, given in ROLES.items():
        if not given.union(PERSON_PERMISSIONS.get(role, ())).isdisjoint(permissions):
            where = " at /, with no deny" * (role == "admin")
            return f"This call needs the role {role}{where}, which this credential lacks."
    return "This credential's role does not allow this call."


@dataclass(frozen=True, slots=True)
class Allow:
    """A grant of permissions in a scope and in every scope below it."""

    scope_path: str
    permissions: frozenset[Permission]


@dataclass(frozen=True, slots=True)
class Caller:
    """An authenticated API key, person, job or operator, with its grants."""

    actor: str  # as the audit chain names it
    account: UUID | None  # None for the operator
    allows: tuple[Allow, ...]
    denies: tuple[str, ...] = ()  # scope paths; a deny beats any allow
    peer_key: str | None = None  # None for an internal caller
    pinned: bool = False  # it can act for no Peer but its own
    person_id: UUID | None = None  # the id of a signed-in person's Peer
    erasure_id: UUID | None = None  # the erasure whose receipt a receipt token may read
    lease: Lease | None = None  # if the caller is a job
    credential: str = field(default="", repr=False)  # to pass along to another service
    primary_at: Position | None = None  # with replicas, where the primary was at authentication

    @property
    def run(self) -> Lease:
        if self.lease is None:
            raise PermissionDenied("Only a run can make this call.")
        return self.lease

    @property
    def person(self) -> UUID:
        if self.person_id is None:
            raise PermissionDenied(SIGN_IN_REQUIRED)
        return self.person_id

    @property
    def account_id(self) -> UUID:
        if self.account is None:
            raise PermissionDenied("The operator's credential belongs to no Account.")
        return self.account

    def may(self, permission: Permission, scope_path: str = scopes.ROOT) -> bool:
        for denied in self.denies:
            if scopes.covers(denied, scope_path):
                return False
        for allow in self.allows:
            if permission in allow.permissions and scopes.covers(allow.scope_path, scope_path):
                return True
        return False

    def may_somewhere(self, permission: Permission) -> bool:
        """Whether the caller has the permission in at least one scope."""
        if permission == PERMISSION_SELF:  # a person's rights to their own data need no grant
            return self.person_id is not None
        if permission in (PERMISSION_ADMINISTER, PERMISSION_GOVERN):
            # These need the whole Account, or an admin could create a key wider than their own.
            return self.may(permission) and not self.denies
        return any(self.may(permission, allow.scope_path) for allow in self.allows)

    def require_any(self, permissions: Collection[Permission]) -> None:
        if not any(map(self.may_somewhere, permissions)):
            if self.person_id is None and PERSON_ONLY.issuperset(permissions):
                raise PermissionDenied(SIGN_IN_REQUIRED)
            raise PermissionDenied(_missing_role_message(permissions))

    def require(self, permission: Permission, scope_path: str, field: str = "scope_path") -> None:
        if not self.may(permission, scope_path):
            raise PermissionDenied(f"This credential's grants do not cover {field}.", field)

    def acting_key(self, named: str, field: str = "peer_key") -> str | None:
        """The key of the Peer that the call acts for. Naming a Peer gives no extra permission."""
        if self.person_id:
            return self.peer_key
        if self.pinned and named and named != self.peer_key:
            raise PermissionDenied(f"This key is pinned to a Peer other than {field}.", field)
        return named or self.peer_key


ANONYMOUS = Caller("anybody", None, ())
OPERATOR = Caller("operator", None, (Allow(scopes.ROOT, frozenset({PERMISSION_OPERATE})),))


def provisioner(account_id: UUID) -> Caller:
    return Caller("operator", account_id, (Allow(scopes.ROOT, frozenset({PERMISSION_PROVISION})),))


def exporter(account_id: UUID) -> Caller:
    return Caller("export", account_id, (Allow(scopes.ROOT, frozenset({PERMISSION_EXPORT})),))


def receipt_reader(account_id: UUID, erasure_id: UUID) -> Caller:
    allow = Allow(scopes.ROOT, frozenset({PERMISSION_RECEIPT}))
    return Caller(f"receipt:{erasure_id}", account_id, (allow,), erasure_id=erasure_id)


def job_caller(lease: Lease) -> Caller:
    allow = Allow(scopes.ROOT, frozenset({lease.kind.spec.permission}))
    return Caller(f"run:{lease.run_id}", lease.account_id, (allow,), lease=lease)
