"""Turns a bearer credential into a caller."""

import hashlib
import hmac
import secrets
from dataclasses import replace

from cachetools import TTLCache
from sqlalchemy import text

from memhouse.errors import Unauthenticated
from memhouse_rpc.bearer import bearer_credential
from memhouse_rpc.caller import OPERATOR, ROLES, Allow, Caller
from memhouse_rpc.tokens import INVALID, Signer
from memhouse_store import leases
from memhouse_store.database import Store

KEY_PREFIX = "mh_"
REMEMBER_SECONDS = 2  # how long a revoked key may go on working

FIND_KEY = text("SELECT * FROM admin.find_key(:hash)")
CREDENTIAL = text("SELECT * FROM admin.published_credentials WHERE id = :id")


def new_key() -> str:
    return KEY_PREFIX + secrets.token_urlsafe(32)


def hash_key(key: str) -> bytes:
    # A key is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(key.encode()).digest()


class Authenticator:
    def __init__(self, store: Store, signer: Signer, operator_key: str | None) -> None:
        self._store = store
        self._signer = signer
        self._operator_hash = hash_key(operator_key) if operator_key else b""
        self._known: TTLCache[bytes, Caller] = TTLCache(10_000, REMEMBER_SECONDS)

    async def caller(self, authorization: str) -> Caller:
        credential = bearer_credential(authorization)
        return replace(await self._holder(credential), credential=credential)

    async def _holder(self, credential: str) -> Caller:
        digest = hash_key(credential)
        if hmac.compare_digest(digest, self._operator_hash):
            return OPERATOR
        if credential.startswith(KEY_PREFIX):
            return self._known.get(digest) or await self._key_holder(digest)
        caller = self._signer.caller(credential)
        if caller.lease:
            async with self._store.unit_of_work(caller.account_id) as uow:
                await leases.require_held(uow, caller.lease)
        return caller

    async def _key_holder(self, digest: bytes) -> Caller:
        async with self._store.unit_of_work(None) as uow:
            found = await uow.row(FIND_KEY, hash=digest)
        if found is None:
            raise Unauthenticated(INVALID)
        async with self._store.unit_of_work(found.account_id) as uow:
            key = await uow.one(CREDENTIAL, id=found.credential_id)
        self._known[digest] = caller = Caller(
            actor=f"key:{key.id}",
            account=found.account_id,
            allows=tuple(Allow(g["scope_path"], ROLES[g["role"]]) for g in key.grants if g["role"]),
            denies=tuple(g["scope_path"] for g in key.grants if not g["role"]),
            peer_key=key.peer_key,
            pinned=key.pinned,
        )
        return caller
