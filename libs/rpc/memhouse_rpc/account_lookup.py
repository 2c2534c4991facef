"""Finds an Account by its name, for the calls that are made before one is known."""

from uuid import UUID

from memhouse_store.database import Store
from memhouse_store.sql import Query

SELECT_ACCOUNT_ID = Query(UUID, "SELECT id FROM admin.find_account(:name) id WHERE id IS NOT NULL")


async def find_account(store: Store, name: str) -> UUID | None:
    async with store.unit_of_work(None) as uow:
        return await uow.row(SELECT_ACCOUNT_ID, name=name)
