"""Records the files inside a ZIP file or an email as documents, all in one transaction.

A member inherits its container's audience, scope, uploader, date, tags and metadata. Members that
this version lacks are deleted later, when governance commits it.
"""

import json
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import UUID

from memhouse.ingest.v1 import ingest_pb2 as pb
from memhouse_ingest.versions import (
    LOCK_DOCUMENT,
    SELECT_NEWEST_VERSION,
    StoredVersion,
    add_versions,
    replace_tags,
    select_version,
)
from memhouse_jobs import leases
from memhouse_jobs.runs import Priority
from memhouse_rpc.caller import Caller
from memhouse_rpc.wire_values import parse_id
from memhouse_store.ids import new_id
from memhouse_store.sql import Query, Statement
from memhouse_store.unit_of_work import UnitOfWork

MAX_KEY_BYTES = 2048
MAX_LIVE_FILES = 20  # more are a backfill, so that they do not hold up the Account's messages


class _Container(NamedTuple):
    id: UUID
    key: str
    owner_id: UUID | None
    priority: str


class _Member(NamedTuple):
    id: UUID
    container_id: UUID | None


SELECT_CONTAINER = Query(
    _Container,
    """
    SELECT id, key, owner_id, (SELECT priority FROM ledger.runs WHERE id = :id) AS priority
    FROM ingest.documents WHERE id = (SELECT document_id FROM ingest.versions WHERE id = :id)
    """,
)
# If a later version is already unpacked, this one must not put older files in its members' place.
SELECT_IF_DUE = select_version("""
    id = :id AND state = 'pending' AND NOT EXISTS (
        SELECT FROM ingest.versions
        WHERE document_id = v.document_id AND number >= v.number AND members NOTNULL)
""")
SELECT_CURRENT_KEYS = Query(
    str,
    """
    SELECT file ->> 'key' FROM ingest.versions, jsonb_array_elements(members) file
    WHERE document_id = :id AND state = 'current' AND file ->> 'document_id' NOTNULL
    """,
)
SELECT_ERASED = Query(str, "SELECT source FROM ingest.erased_among(:id, :sources)")
LOCK_OR_INSERT_MEMBER = Query(
    _Member,
    """
    INSERT INTO ingest.documents AS d (id, scope_id, key, owner_id, container_id)
    VALUES (:id, :scope_id, :key, :owner_id, :container_id)
    ON CONFLICT (key, scope_id, owner_id, account_id) DO UPDATE SET key = d.key
    RETURNING id, container_id
    """,
)
SET_MEMBERS = Statement("UPDATE ingest.versions SET members = :members WHERE id = :id")


@dataclass(frozen=True)
class _MemberWriter:
    """Stores the files of one version of a container."""

    uow: UnitOfWork
    container: _Container
    version: StoredVersion
    current_keys: set[str]  # of the members of the container's version in search
    erased: set[str]
    priority: Priority
    actor: str

    async def store(self, file: pb.UnpackedFile) -> dict[str, str]:
        """Return the file's entry in the version's list of members."""
        key = _key(self.container, file)
        if not self.erased.isdisjoint(_erasure_sources(self.container, file)):
            return {"skipped": "erased"}
        if file.skipped:
            return {"key": key, "skipped": file.skipped}
        if len(key.encode()) > MAX_KEY_BYTES:
            return {"key": key, "skipped": "too_deep"}
        member = await self.uow.one(
            LOCK_OR_INSERT_MEMBER,
            id=new_id(),
            scope_id=self.version.scope_id,
            key=key,
            owner_id=self.container.owner_id,
            container_id=self.container.id,
        )
        if member.container_id != self.container.id:
            return {"key": key, "skipped": "key_taken"}
        await self._update(member.id, key, file)
        return {"key": key, "document_id": str(member.id)}

    async def _update(self, document_id: UUID, key: str, file: pb.UnpackedFile) -> None:
        newest = await self.uow.row(SELECT_NEWEST_VERSION, document_id=document_id)
        version = replace(
            self.version.copy(newest.number + 1 if newest else 1),
            document_id=document_id,
            blob_id=parse_id(file.blob_id, "blob"),
            hash=file.sha256,
            size=file.size,
            file_name=file.path.rpartition("/")[2],
        )
        # Another uploader gets a version of their own, or erasing the first would take the file.
        if newest and (newest.hash, newest.uploader_id) == (version.hash, version.uploader_id):
            if newest.state == "deleted" and key in self.current_keys:
                return  # somebody deleted this file alone, so it stays deleted until it changes
            if self.version.restored_from:
                version = replace(version, restored_from=newest.number)
            elif newest.state != "deleted":
                await replace_tags(self.uow, newest, version.tagged, self.actor)
                return
        await add_versions(self.uow, [version], self.priority, self.actor)


def _key(container: _Container, file: pb.UnpackedFile) -> str:
    return f"{container.key}/{file.path}"


def _erasure_sources(container: _Container, file: pb.UnpackedFile) -> list[str]:
    """The names under which `ingest.erase_from_containers` records an erased member."""
    return [f"member:{_key(container, file)}", f"member:{file.sha256.hex()}"]


async def accept_members(
    uow: UnitOfWork, request: pb.AcceptMembersRequest, caller: Caller
) -> pb.AcceptMembersResponse:
    """A repeat changes nothing, nor does a version that was replaced or deleted meanwhile."""
    version_id, files = caller.run.run_id, request.files
    await leases.fence(uow, caller.run)
    container = await uow.one(SELECT_CONTAINER, id=version_id)
    await uow.execute(LOCK_DOCUMENT, id=container.id)
    unused = {file.blob_id for file in files if file.blob_id}
    if version := await uow.row(SELECT_IF_DUE, id=version_id):
        sources = [source for file in files for source in _erasure_sources(container, file)]
        writer = _MemberWriter(
            uow,
            container,
            version,
            current_keys=set(await uow.rows(SELECT_CURRENT_KEYS, id=container.id)),
            erased=set(await uow.rows(SELECT_ERASED, id=container.id, sources=sources)),
            priority=Priority(container.priority if len(files) <= MAX_LIVE_FILES else "backfill"),
            actor=caller.actor,
        )
        entries = [await writer.store(file) for file in files]
        await uow.execute(SET_MEMBERS, id=version_id, members=json.dumps(entries))
        unused -= {f.blob_id for f, e in zip(files, entries, strict=True) if "document_id" in e}
    return pb.AcceptMembersResponse(unused_blob_ids=unused)
