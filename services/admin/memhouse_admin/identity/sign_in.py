"""Checks a person's password, within a rate limit that all replicas share."""

import json
import math
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from memhouse.admin.v1 import people_pb2 as pb
from memhouse.errors import RateLimited, Unauthenticated
from memhouse_admin.identity.passwords import PasswordHasher
from memhouse_rpc.account_lookup import find_account
from memhouse_rpc.tokens import SignedIn, TokenSigner
from memhouse_store.audit import AuditEntry
from memhouse_store.database import Store
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

MAX_ATTEMPTS = 10
RATE_LIMIT_WINDOW = timedelta(minutes=5)
NO_ACCOUNT = UUID(int=0)  # attempts on an unknown Account are counted under this id


class AttemptCounter(NamedTuple):
    """The sign-in attempts for one name in the current rate limit window."""

    attempts: int
    wait: timedelta  # until the window ends


class PasswordRow(NamedTuple):
    """What is needed to check a person's password and issue their token."""

    id: UUID
    password_hash: str
    token_series: UUID


DELETE_EXPIRED_ATTEMPTS = Statement("""
    DELETE FROM admin.sign_in_attempts WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM admin.sign_in_attempts WHERE until <= now() FOR UPDATE SKIP LOCKED))
""")
# An attempt is counted before the password is checked, so parallel guesses cannot pass the limit.
COUNT_ATTEMPT = Query(
    AttemptCounter,
    """
    INSERT INTO admin.sign_in_attempts AS a (name_hash, until) VALUES (:name_hash, now() + :window)
    ON CONFLICT (name_hash, account_id) DO UPDATE SET attempts = a.attempts + 1
    RETURNING attempts, until - now() AS wait
    """,
)
DELETE_ATTEMPTS = Statement("DELETE FROM admin.sign_in_attempts WHERE name_hash = :name_hash")
SELECT_PASSWORD_HASH = Query(
    PasswordRow,
    """
    SELECT id, password_hash, token_series FROM admin.people
    WHERE id = (SELECT id FROM ingest.published_peers WHERE key = :key)
    """,
)


@dataclass(frozen=True)
class PasswordAuthenticator:
    """Signs people in: counts the attempt, checks the password and issues a token."""

    store: Store
    signer: TokenSigner
    passwords: PasswordHasher
    token_lifetime: timedelta

    async def sign_in(self, request: pb.SignInRequest) -> pb.SignInResponse:
        account_id = await find_account(self.store, request.account)
        person = await self.check_password(
            account_id or request.account, request.peer_key, request.password
        )
        if account_id is None or person is None:
            raise Unauthenticated("The account, peer_key or password is wrong.")
        async with self.store.unit_of_work(account_id) as uow:
            await self.reset_attempts(uow, request.peer_key)
            uow.audit(AuditEntry(f"person:{person.id}", "person.signed_in", person.id))
            await uow.commit()
        expiry = (self.store.clock() + self.token_lifetime).replace(microsecond=0)
        token = self.signer.for_person(SignedIn(account_id, person.id, person.token_series), expiry)
        return pb.SignInResponse(token=token, expires_at=expiry.isoformat())

    async def check_password(
        self, account: UUID | str, peer_key: str, password: str
    ) -> PasswordRow | None:
        """Return the person if the password is right. Every call counts toward the rate limit.

        `account` is the Account's id, or the name that was tried if no Account has it.
        """
        account_id = account if isinstance(account, UUID) else NO_ACCOUNT
        async with self.store.unit_of_work(account_id) as uow:
            await uow.execute(DELETE_EXPIRED_ATTEMPTS)
            counter = await uow.one(
                COUNT_ATTEMPT,
                name_hash=self._name_hash(account, peer_key),
                window=RATE_LIMIT_WINDOW,
            )
            person = await uow.row(SELECT_PASSWORD_HASH, key=peer_key)
            await uow.commit()
        if counter.attempts > MAX_ATTEMPTS:
            wait = max(math.ceil(counter.wait.total_seconds()), 1)
            raise RateLimited.for_seconds(f"Too many attempts. Try again in {wait} seconds.", wait)
        stored = person.password_hash if person else None
        return person if await self.passwords.matches(stored, password) else None

    async def reset_attempts(self, uow: UnitOfWork, peer_key: str) -> None:
        await uow.execute(DELETE_ATTEMPTS, name_hash=self._name_hash(uow.account_id, peer_key))

    def _name_hash(self, account: UUID | str, peer_key: str) -> bytes:
        return self.signer.keyed_hash(json.dumps([str(account), peer_key]))
