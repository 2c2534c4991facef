"""The filters that a search applies to index entries.

From `FILTERS` come the columns that the indexes write, and the masks of the in-memory quantized
index. Filters only choose candidates: the SQL function `visible_item` decides what a reader sees.

A request's `filter` needs no column. `memhouse_rpc.item_filter` turns it into the ids of the items
that match, and every index is then read for those ids alone.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple
from uuid import UUID

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.filter_operators import (
    SMALLINT_COLUMN,
    TIMESTAMP_COLUMN,
    UUID_COLUMN,
    AtMost,
    Filter,
    OneOf,
)
from memhouse_projection.items import ENTRY_TYPES, EntryType, Item, ItemType
from memhouse_rpc.wire_values import parse_as_of

TYPE = OneOf("type", SMALLINT_COLUMN, lambda item: item.entry_type, "types")
AUDIENCE = OneOf("audience", UUID_COLUMN, lambda item: item.widest_audience, "audiences")
VALID_TIME = AtMost("since", TIMESTAMP_COLUMN, lambda item: item.since, "as_of")

FILTERS: tuple[Filter, ...] = (TYPE, AUDIENCE, VALID_TIME)
# For the table `mentions`, which has no `since` column.
FILTERS_WITHOUT_TIME = tuple(each for each in FILTERS if each is not VALID_TIME)


class FilterArguments(NamedTuple):
    """What one search compares with. The first three are named after a filter's `parameter`."""

    types: Sequence[EntryType] = tuple(EntryType)
    audiences: Sequence[UUID] = ()  # if empty, SQL finds the reader's
    as_of: datetime | None = None
    item_ids: Sequence[UUID] | None = None  # None is no restriction

    @classmethod
    def from_request(cls, request: pb.SearchRequest) -> "FilterArguments":
        filters = cls(as_of=parse_as_of(request.as_of))
        if wanted := sorted(ENTRY_TYPES.keys() & request.types):
            return filters._replace(types=tuple(chain(*(ENTRY_TYPES[ItemType(t)] for t in wanted))))
        return filters

    def allows(self, item_id: UUID) -> bool:
        return self.item_ids is None or item_id in self.item_ids


def column_types(filters: Iterable[Filter]) -> dict[str, str]:
    """The SQL type of each filter's column, for an `IndexTable`."""
    return {each.column: each.column_type.name for each in filters}


def column_values(item: Item) -> dict[str, object]:
    """What an item's index entries store in each filter's column."""
    return {each.column: each.value_of(item) for each in FILTERS}
