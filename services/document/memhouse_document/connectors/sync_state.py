"""What a sync remembers: the listing's cursor, and each file's fingerprint."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import text

from memhouse_document.connectors.source import File
from memhouse_jobs import leases
from memhouse_jobs.leases import Lease
from memhouse_store.database import Store
from memhouse_store.legacy import Row, Rows
from memhouse_store.unit_of_work import UnitOfWork
from memhouse_workers.job_failures import Snooze

RETRY_SECONDS = 60  # after a failed listing, unless the interval is shorter

STILL_THIS_LISTING = text("""
    SELECT partial FROM document.connectors WHERE id = :id AND listing = :listing AND NOT paused
    FOR NO KEY UPDATE
""")
ERASED = text("SELECT source FROM ingest.erased_among(:scope_id, :keys)")
# A file is noted before it is submitted, so its deletion is noticed whenever a crash comes.
NOTE = text("""
    INSERT INTO document.connector_files AS f (connector_id, path, listing)
    SELECT :id, unnest(:paths ::text[]), :listing
    ON CONFLICT (connector_id, path, account_id) DO UPDATE
    SET listing = excluded.listing,
        fingerprint = CASE WHEN f.fingerprint
            = (:fingerprints ::text[])[array_position(:paths ::text[], f.path)]
            THEN f.fingerprint END
    RETURNING path, fingerprint
""")
SETTLE = text("""
    UPDATE document.connector_files f SET fingerprint = u.fingerprint, error_class = u.error_class
    FROM unnest(:paths ::text[], :fingerprints ::text[], :error_classes ::text[])
        AS u (path, fingerprint, error_class)
    WHERE f.connector_id = :id AND f.path = u.path AND f.path = ANY (:paths)
""")
ADVANCE = text("""
    UPDATE document.connectors SET cursor = coalesce(:cursor, cursor), partial = partial OR :gap
    WHERE id = :id
""")
# Not in this listing, or only in a try at a page that was cut off.
GONE = text("""
    SELECT path, (SELECT id FROM ingest.published_documents
                  WHERE scope_id = :scope_id AND key = :prefix || path AND owner_id IS NULL
                 ) AS document_id
    FROM document.connector_files
    WHERE connector_id = :id AND path > :after
      AND (listing < :listing OR (fingerprint IS NULL AND error_class IS NULL))
    ORDER BY path LIMIT 100
""")
FORGET = text(
    "DELETE FROM document.connector_files WHERE connector_id = :id AND path = ANY (:paths)"
)
FINISH = text(f"""
    UPDATE document.connectors
    SET listing = listing + 1, cursor = NULL, partial = false, last_error_class = :error_class,
        synced_at = CASE WHEN :error_class ::text IS NULL THEN now() ELSE synced_at END,
        due_at = now() + interval '1 second' * least(
            interval_seconds,
            CASE WHEN :error_class = 'source_unavailable' THEN {RETRY_SECONDS} END)
    WHERE id = :id
""")


@dataclass(frozen=True, slots=True)
class Handled:
    fingerprint: str | None  # None has the next sync try the file again
    error_class: str | None = None


@dataclass(frozen=True)
class Progress:
    store: Store
    lease: Lease
    connector: Row

    @property
    def key_prefix(self) -> str:
        return f"{self.connector.name}/"

    @property
    def _this(self) -> dict[str, UUID | int]:
        return {"id": self.connector.id, "listing": self.connector.listing}

    @asynccontextmanager
    async def _fenced(self) -> AsyncIterator[tuple[UnitOfWork, bool]]:
        """Also yields whether the listing has a gap."""
        async with self.store.unit_of_work(self.lease.account_id) as uow:
            state = await uow.row(STILL_THIS_LISTING, **self._this)
            await leases.fence(uow, self.lease)
            if state is None:
                raise Snooze(0)  # restarted, paused or removed, as the next attempt will read
            yield uow, state.partial
            await uow.commit()

    async def unerased(self, files: Sequence[File]) -> list[File]:
        by_key = {self.key_prefix + file.path: file for file in files}
        async with self.store.unit_of_work(self.lease.account_id) as uow:
            erased = await uow.rows(ERASED, scope_id=self.connector.scope_id, keys=list(by_key))
        keys = {row.source for row in erased}
        return [file for key, file in by_key.items() if key not in keys]

    async def changed(self, files: Sequence[File]) -> list[File]:
        by_path = {file.path: file for file in files}
        fingerprints = [file.fingerprint for file in by_path.values()]
        async with self._fenced() as (uow, _):
            noted = await uow.rows(
                NOTE, **self._this, paths=list(by_path), fingerprints=fingerprints
            )
        return [by_path[row.path] for row in noted if row.fingerprint is None]

    async def advance(self, handled: Mapping[str, Handled], cursor: str | None, gap: bool) -> None:
        async with self._fenced() as (uow, _):
            await uow.execute(
                SETTLE,
                **self._this,
                paths=list(handled),
                fingerprints=[each.fingerprint for each in handled.values()],
                error_classes=[each.error_class for each in handled.values()],
            )
            await uow.execute(ADVANCE, **self._this, cursor=cursor, gap=gap)

    async def has_gap(self) -> bool:
        async with self._fenced() as (_, gap):
            return gap

    async def gone(self, forget: Sequence[str]) -> Rows:
        """Forget the last page of files that the listing lacks, and return the next."""
        async with self._fenced() as (uow, _):
            await uow.execute(FORGET, **self._this, paths=forget)
            place = {"scope_id": self.connector.scope_id, "prefix": self.key_prefix}
            return await uow.rows(GONE, **self._this, **place, after=forget[-1] if forget else "")

    async def finish(self, error_class: str | None) -> None:
        async with self._fenced() as (uow, _):
            await uow.execute(FINISH, **self._this, error_class=error_class)
