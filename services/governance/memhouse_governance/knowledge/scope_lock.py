"""The advisory lock that keeps the writers of one scope's statements from deadlocking."""

from uuid import UUID

from memhouse_store.unit_of_work import UnitOfWork


async def lock_scope(uow: UnitOfWork, scope_id: UUID, *, exclusive: bool) -> None:
    """A writer that cannot lock all of its statements in one sorted pass must be `exclusive`."""
    await uow.lock(scope_id, shared=not exclusive)
