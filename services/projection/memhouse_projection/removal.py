"""Takes erased items out of the indexes."""

from sqlalchemy import text

from memhouse_projection.chunks import drop_version
from memhouse_projection.indexes import drop_entries
from memhouse_projection.items import KNOWLEDGE, MESSAGE
from memhouse_rpc.values import Page
from memhouse_store.database import Store
from memhouse_store.leases import Lease

ITEMS_AT_ONCE = 1000

ERASED = text("""
    SELECT id, type FROM governance.erased_items WHERE erasure_id = :id AND id > :after
    ORDER BY id LIMIT :fetch
""")


async def purge(store: Store, lease: Lease, page_token: str) -> str:
    """Drop one page of an erasure's items, and return the next page's token."""
    page = Page(ITEMS_AT_ONCE, page_token)
    async with store.unit_of_work(lease.account_id) as uow:
        erased = await uow.rows(ERASED, id=lease.run_id, after=page.after, fetch=page.fetch)
        for version_id in (each.id for each in erased if each.type == "version"):
            await drop_version(uow, version_id)
        for item in (MESSAGE, KNOWLEDGE):
            await drop_entries(uow, [e.id for e in erased if e.type == item.name], item)
        await uow.commit()
    return page.next_token(erased)
