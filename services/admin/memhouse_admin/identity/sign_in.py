"""Checks a person's password, within a rate limit that all replicas share."""

import json
import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import text

from memhouse.admin.v1 import people_pb2 as pb
from memhouse.errors import RateLimited, Unauthenticated
from memhouse_admin.identity.accounts import find_account
from memhouse_admin.identity.passwords import Passwords
from memhouse_rpc.tokens import SignedIn, TokenSigner
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store
from memhouse_store.legacy import Row
from memhouse_store.unit_of_work import UnitOfWork

MOST_ATTEMPTS = 10
WINDOW = timedelta(minutes=5)
NO_ACCOUNT = UUID(int=0)

FORGET_OLD = text("""
    DELETE FROM admin.sign_in_attempts WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM admin.sign_in_attempts WHERE until <= now() FOR UPDATE SKIP LOCKED))
""")
# An attempt counts before it is checked, so guesses that come all at once gain nothing.
COUNT = text("""
    INSERT INTO admin.sign_in_attempts AS a (name_hash, until) VALUES (:name_hash, now() + :window)
    ON CONFLICT (name_hash, account_id) DO UPDATE SET attempts = a.attempts + 1
    RETURNING attempts, until - now() AS wait
""")
FORGIVE = text("DELETE FROM admin.sign_in_attempts WHERE name_hash = :name_hash")
PERSON = text("""
    SELECT id, password_hash, token_series FROM admin.people
    WHERE id = (SELECT id FROM ingest.published_peers WHERE key = :key)
""")


@dataclass(frozen=True)
class SignIn:
    store: Store
    signer: TokenSigner
    passwords: Passwords
    token_lasts: timedelta

    async def sign_in(self, request: pb.SignInRequest) -> pb.SignInResponse:
        account_id = await find_account(self.store, request.account)
        person = await self.check(account_id or request.account, request.peer_key, request.password)
        if account_id is None or person is None:
            raise Unauthenticated("The account, peer_key or password is wrong.")
        async with self.store.unit_of_work(account_id) as uow:
            await self.forgive(uow, request.peer_key)
            uow.audit(AuditEntry(f"person:{person.id}", "person.signed_in", person.id))
            await uow.commit()
        expiry = (datetime.now(UTC) + self.token_lasts).replace(microsecond=0)
        token = self.signer.for_person(SignedIn(account_id, person.id, person.token_series), expiry)
        return pb.SignInResponse(token=token, expires_at=expiry.isoformat())

    async def check(self, account: UUID | str, peer_key: str, password: str) -> Row | None:
        """`account` is the name that was tried, if no Account has it."""
        known = account if isinstance(account, UUID) else NO_ACCOUNT
        async with self.store.unit_of_work(known) as uow:
            await uow.execute(FORGET_OLD)
            tried = await uow.one(COUNT, name_hash=self._hash(account, peer_key), window=WINDOW)
            person = await uow.row(PERSON, key=peer_key)
            await uow.commit()
        if tried.attempts > MOST_ATTEMPTS:
            wait = max(math.ceil(tried.wait.total_seconds()), 1)
            raise RateLimited.for_seconds(f"Too many attempts. Try again in {wait} seconds.", wait)
        stored = person.password_hash if person else None
        return person if await self.passwords.matches(stored, password) else None

    async def forgive(self, uow: UnitOfWork, peer_key: str) -> None:
        await uow.execute(FORGIVE, name_hash=self._hash(uow.account_id, peer_key))

    def _hash(self, account: UUID | str, peer_key: str) -> bytes:
        return self.signer.keyed_hash(json.dumps([str(account), peer_key]))
