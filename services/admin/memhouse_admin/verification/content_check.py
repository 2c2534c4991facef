"""Checks an Account's stored messages and document versions against its audit chain.

The database computes the hashes and returns only the results, so this service reads no text.
"""

from collections.abc import AsyncIterator
from typing import NamedTuple
from uuid import UUID

from memhouse.admin.v1 import admin_pb2 as pb
from memhouse_rpc.wire_values import enum_number
from memhouse_store.database import Store
from memhouse_store.sql import Query

PAGE_SIZE = 2000
MAX_LISTED_FAULTS = 100
MAX_UUID = 2**128 - 1


class CheckedRow(NamedTuple):
    """The result for one message, version or erasure. `fault` is None if it matches the chain."""

    id: UUID
    type: str
    fault: str | None


# A page is one statement, and so one snapshot. An accept or an erasure writes its rows and its
# audit entry in one transaction, so a page sees all of it or none, and raises no false alarm.
_SELECT_PAGE = "SELECT id, type, fault FROM {} WHERE id >= :first ORDER BY id LIMIT :size"
CHECK_MESSAGES = Query(CheckedRow, _SELECT_PAGE.format("ingest.audited_messages"))
CHECK_VERSIONS = Query(CheckedRow, _SELECT_PAGE.format("ingest.audited_versions"))
CHECK_ACCEPTED_ENTRIES = Query(CheckedRow, _SELECT_PAGE.format("ledger.audited_acceptances"))


async def verify_contents(store: Store, account_id: UUID) -> pb.ContentCheck:
    """Check both ways: what is stored was accepted, and what was accepted is stored or erased."""
    check = pb.ContentCheck()
    async for page in _pages(store, account_id, CHECK_MESSAGES):
        check.message_count += len(page)
        _add_faults(check, page)
    async for page in _pages(store, account_id, CHECK_VERSIONS):
        check.version_count += len(page)
        _add_faults(check, page)
    async for page in _pages(store, account_id, CHECK_ACCEPTED_ENTRIES):
        _add_faults(check, page)
    return check


async def _pages(
    store: Store, account_id: UUID, query: Query[CheckedRow]
) -> AsyncIterator[list[CheckedRow]]:
    first = 0  # a row that was written by hand may have any id, the nil one too
    while first <= MAX_UUID:
        async with store.unit_of_work(account_id, generic_plans=True) as uow:
            page = await uow.rows(query, first=UUID(int=first), size=PAGE_SIZE)
        yield page
        if len(page) < PAGE_SIZE:
            return
        first = page[-1].id.int + 1


def _add_faults(check: pb.ContentCheck, page: list[CheckedRow]) -> None:
    faulty = [(row, row.fault) for row in page if row.fault]
    check.fault_count += len(faulty)
    for row, fault in faulty[: MAX_LISTED_FAULTS - len(check.faults)]:
        check.faults.add(
            type=enum_number(pb.AuditedType, row.type),
            id=str(row.id),
            reason=enum_number(pb.FaultReason, fault),
        )
