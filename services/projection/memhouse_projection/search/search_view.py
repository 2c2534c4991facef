"""One search's view of the indexes: its reader, its scopes and its filters."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar
from uuid import UUID

from memhouse_projection.filters import FilterArguments
from memhouse_rpc.read_access import ReadAccess
from memhouse_store.database import Store
from memhouse_store.read_routine import ReadRoutine

Row = TypeVar("Row")


@dataclass(frozen=True)
class SearchView:
    """What every step of one search or context needs to know."""

    store: Store  # the primary, or a replica
    account_id: UUID
    access: ReadAccess
    filters: FilterArguments = field(default_factory=FilterArguments)

    @cached_property
    def argument(self) -> dict[str, object]:
        """As SQL's `routines.search_view`."""
        reader = {"reader": self.access.reader_id, "scopes": self.access.scope_ids}
        return reader | self.filters._asdict() | {"audiences": self.filters.audiences or None}

    async def call(self, routine: ReadRoutine[Row], **parameters: object) -> Row:
        """One round trip. The routine may take this view as its parameter `view`."""
        return await routine.call(self.store, self.account_id, view=self.argument, **parameters)
