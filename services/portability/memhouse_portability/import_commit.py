"""The one transaction in which an archive becomes an Account, with its keys and its work."""

from functools import cache
from uuid import UUID

import asyncpg
from sqlalchemy import TextClause, text

from memhouse.errors import Conflict, MemhouseError, Unavailable
from memhouse.portability.v1 import portability_pb2 as pb
from memhouse_jobs import queue, runs
from memhouse_jobs.kinds import JobKind
from memhouse_jobs.runs import MaintenancePlan, Priority, Run
from memhouse_portability.archive_reader import Archive, refusal
from memhouse_portability.progress import begin
from memhouse_portability.records import ACCOUNT, RECORDS, Records
from memhouse_portability.spool_file import pulled
from memhouse_rpc.api_keys import FIRST_KEYS, add_first_keys
from memhouse_store.audit import AuditEntry
from memhouse_store.ids import new_id
from memhouse_store.unit_of_work import UnitOfWork

RUNS_AT_ONCE = 5000

_UNFINISHED = "SELECT id, scope_id FROM {} AND id > :after ORDER BY id LIMIT :size"
OBSERVATIONS = {
    JobKind.EXTRACTION: text(_UNFINISHED.format("ingest.messages WHERE extracted_at IS NULL")),
    JobKind.DOCUMENT: text(_UNFINISHED.format("ingest.versions WHERE state = 'pending'")),
}
ERASURES = text("SELECT id FROM governance.erasures WHERE completed_at IS NULL")
# One of them may have been erased.
ADD_AGENT = text("""
    INSERT INTO ingest.peers (id, key, kind) VALUES (:id, :key, 'agent') ON CONFLICT DO NOTHING
""")
PEERS = text("SELECT key, id::text FROM ingest.peers WHERE key = ANY (:keys)")
MAKE_PRIVATE = text("SELECT governance.make_import_private(:actor)")
READY = text("UPDATE admin.accounts SET ready = true")

_statement = cache(text)


async def arrive(
    uow: UnitOfWork, archive: Archive, name: str, actor: str, progress: pb.Progress
) -> list[str]:
    """Return a member's key and an admin's."""
    begin(progress, pb.STAGE_RECORDS, archive.manifest.record_bytes)
    for kind in RECORDS:
        insert: TextClause = _statement(kind.as_in(archive.manifest.version).insert)
        async for page in pulled(archive.pages(kind)):
            try:
                await uow.execute(insert, page=f"[{b','.join(page).decode()}]", name=name)
            except (asyncpg.DataError, asyncpg.IntegrityConstraintViolationError) as error:
                raise _why_refused(kind, error) from None
            progress.done += sum(map(len, page))
    if archive.manifest.version == 1:
        await uow.execute(MAKE_PRIVATE, actor=actor)
    await _queue_unfinished_work(uow)
    detail = {"exported_entries": int(archive.manifest.audit_head.split(":")[1])}
    uow.audit(AuditEntry(actor, "account.imported", uow.account_id, detail=detail))
    for key in FIRST_KEYS.values():
        await uow.execute(ADD_AGENT, id=new_id(), key=key)
    peers = await uow.rows(PEERS, keys=list(FIRST_KEYS.values()))
    keys = await add_first_keys(uow, {peer.key: peer.id for peer in peers}, actor)
    await uow.execute(READY)
    return keys


def _why_refused(kind: Records, error: Exception) -> MemhouseError:
    if kind is ACCOUNT and isinstance(error, asyncpg.UniqueViolationError):
        return Conflict("The Account, or another of its name, has just been made here.", "file")
    if getattr(error, "column_name", None) == "blob_id":
        return Unavailable("A blob was deleted during the import, which is undone. Try again.")
    if isinstance(error, asyncpg.ForeignKeyViolationError):
        return refusal(f"has a record in {kind.path} that names one which it lacks")
    return refusal(f"has a record in {kind.path} that is not valid, or is there twice")


async def _queue_unfinished_work(uow: UnitOfWork) -> None:
    for kind, unfinished in OBSERVATIONS.items():
        after = UUID(int=0)
        while page := await uow.rows(unfinished, after=after, size=RUNS_AT_ONCE):
            due = [
                Run(o.id, kind, o.scope_id, MaintenancePlan.CURRENT, Priority.BACKFILL)
                for o in page
            ]
            await queue.enqueue(uow, due)
            after = page[-1].id
    erasures = [Run(erasure.id, JobKind.ERASURE) for erasure in await uow.rows(ERASURES)]
    standing = [
        runs.singleton(uow.account_id, kind) for kind in (JobKind.FOLLOW_UP, JobKind.RESTORE)
    ]
    await queue.enqueue(uow, erasures + standing)
