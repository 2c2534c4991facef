"""Turns a bearer credential into a caller."""

import asyncio
import hmac
import time
from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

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
MAX_CACHED = 10_000

_LookUp = Callable[[], Coroutine[Any, Any, Caller]]


class _Principal(NamedTuple):
    """An API key or a person."""

    account_id: UUID
    id: UUID
    peer_key: str | None
    pinned: bool
    grants: list[dict[str, Any]]  # each has a scope_path, and a role unless it is a deny
    primary_at: Position | None


def _queries(primary_at: str) -> tuple[Query[_Principal], Query[_Principal]]:
    """The queries for an API key and for a person."""
    select = f"SELECT *, {primary_at} AS primary_at FROM routines."
    return (
        Query(_Principal, select + "api_key(:service, :hash)"),
        Query(_Principal, select + "person(:service, :account, :id, :series)"),
    )


class Authenticator:
    """Identifies the operator, an API key, a person or a job. Keys and people are cached."""

    _SELECT_KEY, _SELECT_PERSON = _queries("NULL::record")

    def __init__(self, store: Store, signer: TokenSigner, operator_key: str | None) -> None:
        self._store = store
        self._signer = signer
        self._operator_hash = hash_key(operator_key) if operator_key else b""
        self._lookups: dict[bytes, tuple[float, asyncio.Task[Caller]]] = {}  # with their expiry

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
            return await self._cached(digest, partial(self._key_caller, credential, digest))
        principal = self._signer.verify(credential)
        if isinstance(principal, SignedIn):
            return await self._cached(digest, partial(self._person_caller, principal))
        return principal

    async def _cached(self, digest: bytes, look_up: _LookUp) -> Caller:
        """Concurrent calls with one credential share a lookup. A failed one is not kept."""
        expiry, task = self._lookups.get(digest, (0, None))
        if task is None or expiry <= time.monotonic():
            if len(self._lookups) >= MAX_CACHED:
                self._lookups.clear()
            task = asyncio.create_task(look_up())
            self._lookups[digest] = time.monotonic() + CACHE_SECONDS, task
            task.add_done_callback(partial(self._forget_failure, digest))
        return task.result() if task.done() else await asyncio.shield(task)

    def _forget_failure(self, digest: bytes, task: asyncio.Task[Caller]) -> None:
        if task.cancelled() or task.exception():
            self._lookups.pop(digest, None)

    async def _key_caller(self, credential: str, digest: bytes) -> Caller:
        if not (keys := await self._store.call(None, self._SELECT_KEY, hash=digest)):
            raise Unauthenticated(INVALID)
        caller = _caller_from_grants(f"key:{keys[0].id}", keys[0], is_person=False)
        return replace(caller, credential=credential)

    async def _person_caller(self, who: SignedIn) -> Caller:
        people = await self._store.call(
            who.account_id, self._SELECT_PERSON, id=who.person_id, series=who.series
        )
        if not people:
            raise Unauthenticated(ENDED)
        caller = _caller_from_grants(f"person:{who.person_id}", people[0], is_person=True)
        return replace(caller, person_id=people[0].id)


class RecheckingAuthenticator(Authenticator):
    """For reads on replicas. It reads the grants at every call, so a revocation holds at once.

    The same round trip reads the primary's position, so the read needs no other there.
    """

    _SELECT_KEY, _SELECT_PERSON = _queries("routines.primary_position('projection', account_id)")

    async def _cached(self, digest: bytes, look_up: _LookUp) -> Caller:
        return await look_up()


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
