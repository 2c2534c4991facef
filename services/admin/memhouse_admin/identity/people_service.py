"""The RPCs for people who sign in."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memhouse.admin.v1 import people_pb2 as pb
from memhouse.api.v1.options_pb2 import Permission
from memhouse.errors import Conflict, PermissionDenied, Unauthenticated
from memhouse_admin.identity.accounts import ensure_peer
from memhouse_admin.identity.grants import (
    ADMIN_AT_ROOT,
    LOCK_ACCOUNT,
    Grant,
    grant_message,
    parse_grants,
    require_an_admin_left,
)
from memhouse_admin.identity.keys import revoke_pinned_keys
from memhouse_admin.identity.sign_in import PasswordAuthenticator
from memhouse_admin.identity.versions import require_version, version_of
from memhouse_rpc.account_lookup import find_account
from memhouse_rpc.caller import Caller
from memhouse_rpc.tokens import ENDED
from memhouse_rpc.wire_values import Page, not_found
from memhouse_store.audit import AuditEntry
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.service import Dependencies


class PersonRow(NamedTuple):
    """A person who can sign in. `id` is their Peer's."""

    id: UUID
    peer_key: str
    name: str | None
    grants: list[Grant]
    created_at: datetime

    @property
    def version(self) -> str:
        return version_of(self.id, self.created_at, self.grants)


class AdminRow(NamedTuple):
    """An admin of the whole Account who can sign in."""

    peer_key: str
    first: bool  # created by the operator, who may reset the password


SELECT_PERSON = Query(PersonRow, "SELECT * FROM admin.published_people WHERE peer_key = :key")
SELECT_ACCOUNT_NAME = Query(str, "SELECT name FROM admin.accounts")
SELECT_PEOPLE_PAGE = Query(
    PersonRow, "SELECT * FROM admin.published_people WHERE id > :after ORDER BY id LIMIT :fetch"
)
SELECT_ADMINS = Query(
    AdminRow,
    """
    SELECT peer_key, first FROM admin.published_people
    WHERE id IN (SELECT peer_id FROM admin.published_admins WHERE signs_in)
    """,
)
INSERT_PERSON = Statement("""
    INSERT INTO admin.people (id, password_hash, grants, first)
    VALUES (:id, :password_hash, :grants ::jsonb, :first) ON CONFLICT DO NOTHING RETURNING id
""")
LOCK_PERSON = Statement("""
    SELECT FROM admin.people
    WHERE id = (SELECT id FROM admin.published_people WHERE peer_key = :key) FOR NO KEY UPDATE
""")
SET_GRANTS = Statement("UPDATE admin.people SET grants = :grants ::jsonb WHERE id = :id")
# A new token series invalidates all of the person's tokens. It can set a password as well.
REVOKE_TOKENS = Statement("""
    UPDATE admin.people
    SET token_series = DEFAULT, password_hash = coalesce(:password_hash, password_hash)
    WHERE id = :id
""")
DELETE_PERSON = Statement("DELETE FROM admin.people WHERE id = :id RETURNING id")
DELETE_ERASED_CREDENTIALS = Statement("""
    WITH person AS (
        SELECT id FROM governance.erased_items WHERE erasure_id = :id AND type = 'person'
    ), sign_in AS (DELETE FROM admin.people WHERE id IN (TABLE person))
    DELETE FROM admin.credentials WHERE peer_id IN (TABLE person)
""")


def _person_message(row: PersonRow) -> pb.Person:
    return pb.Person(
        peer_key=row.peer_key,
        name=row.name,
        grants=map(grant_message, row.grants),
        created_at=row.created_at.isoformat(),
        version=row.version,
    )


async def _find_person(uow: UnitOfWork, peer_key: str) -> PersonRow:
    if person := await uow.row(SELECT_PERSON, key=peer_key):
        return person
    raise not_found("person")


async def _find_self(uow: UnitOfWork, caller: Caller) -> PersonRow:
    """The person may be gone: a token stays in the authentication cache for a moment after that."""
    if person := await uow.row(SELECT_PERSON, key=caller.peer_key):
        return person
    raise Unauthenticated(ENDED)


async def _add_person(
    uow: UnitOfWork, caller: Caller, peer_id: UUID, password_hash: str, grants: list[Grant]
) -> None:
    stored = {"password_hash": password_hash, "grants": json.dumps(grants)}
    if not await uow.exists(INSERT_PERSON, id=peer_id, first=caller.account is None, **stored):
        raise Conflict("This person already has a sign-in.", "peer_key")
    uow.audit(AuditEntry(caller.actor, "person.created", peer_id, detail={"grants": len(grants)}))


async def _is_first_admin_reset(uow: UnitOfWork, peer_key: str) -> bool:
    """Whether the operator is resetting the first admin's password, rather than creating them.

    Once the Account has an admin who can sign in, any other `peer_key` is a Conflict.
    """
    await uow.execute(LOCK_ACCOUNT)
    admins = await uow.rows(SELECT_ADMINS)
    if admins and AdminRow(peer_key, first=True) not in admins:
        raise Conflict("The Account has its first sign-in. Its admins make the others.", "peer_key")
    return bool(admins)


@dataclass(frozen=True)
class PeopleService:
    """Implements the RPCs that sign people in and out, and manage their passwords and grants."""

    deps: Dependencies
    authenticator: PasswordAuthenticator

    async def SignIn(self, request: pb.SignInRequest, caller: Caller) -> pb.SignInResponse:
        return await self.authenticator.sign_in(request)

    async def SignOut(self, request: pb.SignOutRequest, caller: Caller) -> pb.SignOutResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            await uow.execute(REVOKE_TOKENS, id=caller.person, password_hash=None)
            uow.audit(AuditEntry(caller.actor, "person.signed_out", caller.person))
            await uow.commit()
        return pb.SignOutResponse()

    async def GetSelf(self, request: pb.GetSelfRequest, caller: Caller) -> pb.GetSelfResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            person = await _find_self(uow, caller)
            account_name = await uow.one(SELECT_ACCOUNT_NAME)
        permissions = filter(caller.may_somewhere, Permission.values())
        return pb.GetSelfResponse(
            person=_person_message(person), account=account_name, permissions=permissions
        )

    async def ChangePassword(
        self, request: pb.ChangePasswordRequest, caller: Caller
    ) -> pb.ChangePasswordResponse:
        password_hash = await self.authenticator.passwords.hash(request.password)
        key = caller.peer_key or ""
        if not await self.authenticator.check_password(
            caller.account_id, key, request.current_password
        ):
            raise PermissionDenied("current_password is wrong.", "current_password")
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            await self._set_password(uow, caller, await _find_self(uow, caller), password_hash)
            await uow.commit()
        return pb.ChangePasswordResponse()

    async def CreateFirstPerson(
        self, request: pb.CreateFirstPersonRequest, caller: Caller
    ) -> pb.CreateFirstPersonResponse:
        store, key = self.deps.store, request.peer_key
        if (account_id := await find_account(store, request.account)) is None:
            raise not_found("Account")
        async with store.unit_of_work(account_id) as uow:
            await _is_first_admin_reset(uow, key)  # so that a refusal leaves no Peer behind
        password_hash = await self.authenticator.passwords.hash(request.password)
        peer_id = await self._ensure_person_peer(account_id, key, request.name)
        async with store.unit_of_work(account_id) as uow:
            if await _is_first_admin_reset(uow, key):
                await self._set_password(uow, caller, await _find_person(uow, key), password_hash)
            else:
                await _add_person(uow, caller, peer_id, password_hash, ADMIN_AT_ROOT)
            person = await _find_person(uow, key)
            await uow.commit()
        return pb.CreateFirstPersonResponse(person=_person_message(person))

    async def CreatePerson(
        self, request: pb.CreatePersonRequest, caller: Caller
    ) -> pb.CreatePersonResponse:
        grants = parse_grants(request.grants)
        password_hash = await self.authenticator.passwords.hash(request.password)
        peer_id = await self._ensure_person_peer(caller.account_id, request.peer_key, request.name)
        async with self.deps.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            await _add_person(uow, caller, peer_id, password_hash, grants)
            person = await _find_person(uow, request.peer_key)
            await uow.commit()
        return pb.CreatePersonResponse(person=_person_message(person))

    async def ListPeople(
        self, request: pb.ListPeopleRequest, caller: Caller
    ) -> pb.ListPeopleResponse:
        page = Page(request.page_size, request.page_token)
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            rows = await uow.rows(SELECT_PEOPLE_PAGE, after=page.after, fetch=page.fetch)
        return pb.ListPeopleResponse(
            people=map(_person_message, rows[: page.size]), next_page_token=page.next_token(rows)
        )

    async def UpdatePerson(
        self, request: pb.UpdatePersonRequest, caller: Caller
    ) -> pb.UpdatePersonResponse:
        grants = parse_grants(request.grants)
        password_hash = request.password and await self.authenticator.passwords.hash(
            request.password
        )
        async with self.deps.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            await uow.execute(LOCK_PERSON, key=request.peer_key)
            person = await _find_person(uow, request.peer_key)
            require_version(request.version, person.version, "sign-in")
            if password_hash:
                await self._set_password(uow, caller, person, password_hash)
            if grants:
                await uow.execute(SET_GRANTS, id=person.id, grants=json.dumps(grants))
                await require_an_admin_left(uow, with_sign_in=True)
                detail = {"grants": len(grants)}
                uow.audit(AuditEntry(caller.actor, "person.grants_set", person.id, detail=detail))
            person = await _find_person(uow, request.peer_key)
            await uow.commit()
        return pb.UpdatePersonResponse(person=_person_message(person))

    async def DeletePerson(
        self, request: pb.DeletePersonRequest, caller: Caller
    ) -> pb.DeletePersonResponse:
        async with self.deps.store.unit_of_work(caller.account_id, erasure_lock=True) as uow:
            person = await _find_person(uow, request.peer_key)
            if not await uow.exists(DELETE_PERSON, id=person.id):  # a concurrent call did it
                raise not_found("person")
            revoked = await revoke_pinned_keys(uow, person.id, caller.actor)
            # This may revoke the last admin key, since an admin who can sign in must remain.
            await require_an_admin_left(uow, with_sign_in=True)
            detail = {"revoked_keys": revoked}
            uow.audit(AuditEntry(caller.actor, "person.removed", person.id, detail=detail))
            await uow.commit()
        return pb.DeletePersonResponse(revoked_key_count=revoked)

    async def PurgeCredentials(
        self, request: pb.PurgeCredentialsRequest, caller: Caller
    ) -> pb.PurgeCredentialsResponse:
        async with self.deps.store.unit_of_work(caller.account_id) as uow:
            await uow.execute(DELETE_ERASED_CREDENTIALS, id=caller.run.run_id)
            await uow.commit()
        return pb.PurgeCredentialsResponse()

    async def _ensure_person_peer(self, account_id: UUID, peer_key: str, name: str) -> UUID:
        peer = await ensure_peer(self.deps, account_id, peer_key, agent=False, name=name)
        if peer.agent:
            raise Conflict("peer_key names an agent, and only a person can sign in.", "peer_key")
        return UUID(peer.peer_id)

    async def _set_password(
        self, uow: UnitOfWork, caller: Caller, person: PersonRow, password_hash: str
    ) -> None:
        await uow.execute(REVOKE_TOKENS, id=person.id, password_hash=password_hash)
        await self.authenticator.reset_attempts(uow, person.peer_key)
        uow.audit(AuditEntry(caller.actor, "person.password_set", person.id))
