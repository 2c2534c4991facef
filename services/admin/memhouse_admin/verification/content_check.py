"""Checks an Account's stored messages and document versions against its audit chain.

The database computes the hashes and gives back only verdicts, so this service reads no text.
"""

from collections.abc import AsyncIterator
from uuid import UUID

from sqlalchemy import TextClause, text

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse_rpc.wire_values import enum_number
from memhouse_store.database import Store
from memhouse_store.legacy import Rows

PAGE_ROWS = 2000
MOST_FAULTS_LISTED = 100
HIGHEST_ID = 2**128 - 1

# A page is one statement, and so one snapshot. An accept or an erasure writes its rows and its
# audit entry in one transaction, so a page sees all of it or none, and raises no false alarm.
_PAGE = "SELECT id, type, fault FROM {} WHERE id >= :first ORDER BY id LIMIT :size"
MESSAGES = text(_PAGE.format("ingest.audited_messages"))
VERSIONS = text(_PAGE.format("ingest.audited_versions"))
ACCEPTANCES = text(_PAGE.format("ledger.audited_acceptances"))


async def verify_contents(store: Store, account_id: UUID) -> pb.ContentCheck:
    check = pb.ContentCheck()
    async for page in _pages(store, account_id, MESSAGES):
        check.message_count += len(page)
        _add_faults(check, page)
    async for page in _pages(store, account_id, VERSIONS):
        check.version_count += len(page)
        _add_faults(check, page)
    async for page in _pages(store, account_id, ACCEPTANCES):
        _add_faults(check, page)
    return check


async def _pages(store: Store, account_id: UUID, query: TextClause) -> AsyncIterator[Rows]:
    first = 0  # a row that was written by hand may have any id, the nil one too
    while first <= HIGHEST_ID:
        async with store.unit_of_work(account_id, lookups=True) as uow:
            page = await uow.rows(query, first=UUID(int=first), size=PAGE_ROWS)
        yield page
        if len(page) < PAGE_ROWS:
            return
        first = page[-1].id.int + 1


def _add_faults(check: pb.ContentCheck, page: Rows) -> None:
    faulty = [row for row in page if row.fault]
    check.fault_count += len(faulty)
    for row in faulty[: MOST_FAULTS_LISTED - len(check.faults)]:
        check.faults.add(
            type=enum_number(pb.AuditedType, row.type),
            id=str(row.id),
            reason=enum_number(pb.FaultReason, row.fault),
        )
