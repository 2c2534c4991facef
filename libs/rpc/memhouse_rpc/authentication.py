"""Turns a bearer credential into a caller."""

import hmac
from dataclasses import replace
from uuid import UUID

from cachetools import TTLCache
from sqlalchemy import text

from memhouse.errors import Unauthenticated
from memhouse_jobs import leases
from memhouse_rpc.api_keys import KEY_PREFIX, hash_key
from memhouse_rpc.bearer import bearer_credential
from memhouse_rpc.caller import IN_PERSON, OPERATOR, ROLES, Allow, Caller
from memhouse_rpc.tokens import ENDED, INVALID, SignedIn, TokenSigner
from memhouse_store.database import Store
from memhouse_store.legacy import Row

REMEMBER_SECONDS = 2  # how long a revoked key or token, or an old grant, may go on working

FIND_KEY = text("SELECT * FROM admin.find_key(:hash)")
CREDENTIAL = text("SELECT * FROM admin.published_credentials WHERE id = :id")
PERSON = text("SELECT * FROM admin.published_people WHERE id = :id AND token_series = :series")


class Authenticator:
    def __init__(self, store: Store, signer: TokenSigner, operator_key: str | None) -> None:
        self._store = store
        self._signer = signer
        self._operator_hash = hash_key(operator_key) if operator_key else b""
        self._known: TTLCache[bytes, Caller] = TTLCache(10_000, REMEMBER_SECONDS)

    async def caller(self, authorization: str, *, check_lease: bool = True) -> Caller:
        caller = await self._holder(credential := bearer_credential(authorization))
        if caller.lease and check_lease:
            async with self._store.unit_of_work(caller.account_id) as uow:
                await leases.require_held(uow, caller.lease)
        return caller if caller.credential else replace(caller, credential=credential)

    async def _holder(self, credential: str) -> Caller:
        digest = hash_key(credential)
        if hmac.compare_digest(digest, self._operator_hash):
            return OPERATOR
        if credential.startswith(KEY_PREFIX):
            return self._known.get(digest) or await self._key_holder(credential, digest)
        holder = self._signer.holder(credential)
        if isinstance(holder, SignedIn):
            return self._known.get(digest) or await self._person(digest, holder)
        return holder

    async def _key_holder(self, credential: str, digest: bytes) -> Caller:
        async with self._store.unit_of_work(None) as uow:
            found = await uow.row(FIND_KEY, hash=digest)
        if found is None:
            raise Unauthenticated(INVALID)
        async with self._store.unit_of_work(found.account_id) as uow:
            key = await uow.row(CREDENTIAL, id=found.credential_id)
        if key is None:
            raise Unauthenticated(INVALID)
        caller = _granted(f"key:{key.id}", found.account_id, key, in_person=False)
        self._known[digest] = caller = replace(caller, pinned=key.pinned, credential=credential)
        return caller

    async def _person(self, digest: bytes, who: SignedIn) -> Caller:
        async with self._store.unit_of_work(who.account_id) as uow:
            person = await uow.row(PERSON, id=who.person_id, series=who.series)
        if person is None:
            raise Unauthenticated(ENDED)
        caller = _granted(f"person:{person.id}", who.account_id, person, in_person=True)
        self._known[digest] = caller = replace(caller, pinned=True, person_id=person.id)
        return caller


def _granted(actor: str, account_id: UUID, holder: Row, *, in_person: bool) -> Caller:
    more = IN_PERSON if in_person else {}
    allows = tuple(
        Allow(grant["scope_path"], ROLES[grant["role"]].union(more.get(grant["role"], ())))
        for grant in holder.grants
        if grant["role"]
    )
    denies = tuple(grant["scope_path"] for grant in holder.grants if not grant["role"])
    return Caller(actor, account_id, allows, denies, holder.peer_key)
