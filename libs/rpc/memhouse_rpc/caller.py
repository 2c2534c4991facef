"""Who is calling, and what they may do. Keys, people, jobs and the operator are judged here."""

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

Permission: TypeAlias = "PermissionEnum.ValueType"

ROLES: dict[str, frozenset[Permission]] = {
    "reader": frozenset({PERMISSION_READ}),
    "member": frozenset({PERMISSION_READ, PERMISSION_INGEST}),
    "curator": frozenset({PERMISSION_READ, PERMISSION_INGEST, PERMISSION_INSPECT}),
    "admin": frozenset(
        {PERMISSION_READ, PERMISSION_INGEST, PERMISSION_INSPECT, PERMISSION_ADMINISTER}
    ),
}

# What a role gives a signed-in person besides. No key has any of it.
IN_PERSON: dict[str, frozenset[Permission]] = {
    "curator": frozenset({PERMISSION_CURATE}),
    "admin": frozenset({PERMISSION_CURATE, PERMISSION_GOVERN}),
}
NO_MACHINE = frozenset({PERMISSION_SELF, PERMISSION_CURATE, PERMISSION_GOVERN})

SIGN_IN = "Only a signed-in person can make this call. No key can, whatever its role."


def _role_needed(permissions: Collection[Permission]) -> str:
    for role, given in ROLES.items():
        if not given.union(IN_PERSON.get(role, ())).isdisjoint(permissions):
            where = " at /, with no deny" * (role == "admin")
            return f"This call needs the role {role}{where}, which this credential lacks."
    return "This credential's role does not allow this call."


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
    pinned: bool = False  # it speaks and reads for its own Peer alone
    person_id: UUID | None = None  # their Peer's, if a person has signed in
    erasure_id: UUID | None = None  # the one whose receipt a receipt token reads
    lease: Lease | None = None
    credential: str = field(default="", repr=False)  # to pass along to another service

    @property
    def run(self) -> Lease:
        if self.lease is None:
            raise PermissionDenied("Only a run can make this call.")
        return self.lease

    @property
    def person(self) -> UUID:
        if self.person_id is None:
            raise PermissionDenied(SIGN_IN)
        return self.person_id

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
        if permission == PERMISSION_SELF:  # a person's own rights hang on no grant
            return self.person_id is not None
        if permission in (PERMISSION_ADMINISTER, PERMISSION_GOVERN):
            # It reaches the whole Account: with any less, an admin could mint a wider key.
            return self.may(permission) and not self.denies
        return any(self.may(permission, allow.scope_path) for allow in self.allows)

    def require_any(self, permissions: Collection[Permission]) -> None:
        if not any(map(self.may_somewhere, permissions)):
            if self.person_id is None and NO_MACHINE.issuperset(permissions):
                raise PermissionDenied(SIGN_IN)
            raise PermissionDenied(_role_needed(permissions))

    def require(self, permission: Permission, scope_path: str, field: str = "scope_path") -> None:
        if not self.may(permission, scope_path):
            raise PermissionDenied(f"This credential's grants do not cover {field}.", field)

    def acting_key(self, named: str, field: str = "peer_key") -> str | None:
        """The Peer that the call speaks or reads for. Naming one lends no authority."""
        if self.person_id:
            return self.peer_key
        if self.pinned and named and named != self.peer_key:
            raise PermissionDenied(f"This key is pinned to a Peer other than {field}.", field)
        return named or self.peer_key


ANYBODY = Caller("anybody", None, ())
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
