"""Turns a bearer credential into a caller."""

import hmac
from dataclasses import replace
from typing import Any, NamedTuple
from uuid import UUID

from cachetools import TTLCache

from memhouse.errors import Unauthenticated
from memhouse_jobs import leases
from memhouse_rpc.api_keys import KEY_PREFIX, hash_key
from memhouse_rpc.bearer import bearer_credential
from memhouse_rpc.caller import OPERATOR, PERSON_PERMISSIONS, ROLES, Allow, Caller
from memhouse_rpc.tokens import ENDED, INVALID, SignedIn, TokenSigner
from memhouse_store.database import Store
from memhouse_store.replicas import Position
from memhouse_store.sql import Query

CACHE_SECONDS = 2  # how long a revoked key or token, or an old grant, may go on working


class _Principal(NamedTuple):
    """An API key or a person."""

    account_id: UUID
    id: UUID
    peer_key: str | None
    pinned: bool
    grants: list[dict[str, Any]]  # each has a scope_path, and a role unless it is a deny
    primary_at: Position | None


def _lookups(primary_at: str) -> tuple[Query[_Principal], Query[_Principal]]:
    """The queries for an API key and for a person."""
    select = f"SELECT *, {primary_at} AS primary_at FROM routines."
    return (
        Query(_Principal, select + "api_key(:service, :hash)"),
        Query(_Principal, select + "person(:service, :account, :id, :series)"),
    )


class Authenticator:
    """Identifies the operator, an API key, a person or a job. Keys and people are cached."""

    _SELECT_KEY, _SELECT_PERSON = _lookups("NULL::record")

    def __init__(self, store: Store, signer: TokenSigner, operator_key: str | None) -> None:
        self._store = store
        self._signer = signer
        self._operator_hash = hash_key(operator_key) if operator_key else b""
        self._cache: TTLCache[bytes, Caller] = TTLCache(10_000, CACHE_SECONDS)

    async def caller(self, authorization: str, *, check_lease: bool = True) -> Caller:
        """Raise `Unauthenticated` for a bad credential, and `LeaseLost` for a stale job token."""
        caller = await self._identify(credential := bearer_credential(authorization))
        if caller.lease and check_lease:
            await leases.check_held(self._store, caller.lease)
        return caller if caller.credential else replace(caller, credential=credential)

    async def _identify(self, credential: str) -> Caller:
        digest = hash_key(credential)
        if hmac.compare_digest(digest, self._operator_hash):
            return OPERATOR
        if credential.startswith(KEY_PREFIX):
            return self._cache.get(digest) or await self._key_caller(credential, digest)
        principal = self._signer.verify(credential)
        if isinstance(principal, SignedIn):
            return self._cache.get(digest) or await self._person_caller(digest, principal)
        return principal

    async def _key_caller(self, credential: str, digest: bytes) -> Caller:
        if not (keys := await self._store.call(None, self._SELECT_KEY, hash=digest)):
            raise Unauthenticated(INVALID)
        caller = _caller_from_grants(f"key:{keys[0].id}", keys[0], is_person=False)
        self._cache[digest] = caller = replace(caller, credential=credential)
        return caller

    async def _person_caller(self, digest: bytes, who: SignedIn) -> Caller:
        people = await self._store.call(
            who.account_id, self._SELECT_PERSON, id=who.person_id, series=who.series
        )
        if not people:
            raise Unauthenticated(ENDED)
        caller = _caller_from_grants(f"person:{who.person_id}", people[0], is_person=True)
        self._cache[digest] = caller = replace(caller, person_id=people[0].id)
        return caller


class RecheckingAuthenticator(Authenticator):
    """For reads on replicas. It reads the grants at every call, so a revocation holds at once.

    The same round trip reads the primary's position, so the read needs no other there.
    """

    _SELECT_KEY, _SELECT_PERSON = _lookups("routines.primary_position('projection', account_id)")

    async def _identify(self, credential: str) -> Caller:
        self._cache.pop(hash_key(credential), None)
        return await super()._identify(credential)


def _caller_from_grants(actor: str, principal: _Principal, *, is_person: bool) -> Caller:
    extra = PERSON_PERMISSIONS if is_person else {}
    allows = tuple(
        Allow(grant["scope_path"], ROLES[grant["role"]].union(extra.get(grant["role"], ())))
        for grant in principal.grants
        if grant["role"]
    )
    denies = tuple(grant["scope_path"] for grant in principal.grants if not grant["role"])
    return Caller(
        actor,
        principal.account_id,
        allows,
        denies,
        principal.peer_key,
        principal.pinned,
        primary_at=principal.primary_at,
    )
