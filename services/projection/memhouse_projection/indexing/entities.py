"""The entity index: the names that each item mentions, and the aliases that it states."""

from collections.abc import Iterator

from memhouse_projection.filters import FILTERS_WITHOUT_TIME, column_types
from memhouse_projection.indexing.index import IndexEntry, IndexTable, PerItemIndex
from memhouse_projection.items import Item, ItemType
from memhouse_projection.language.names import aliases_in, names_in, speaker_aliases_in

MAX_NAMES = 500  # per item
MAX_CHARS = 40_000  # of an item, in which names are looked for

_COMMON_COLUMNS = {"scope_id": "uuid", "item_id": "uuid"}
MENTIONS = IndexTable(
    "projection.mentions",
    **_COMMON_COLUMNS,
    **column_types(FILTERS_WITHOUT_TIME),
    name="text",
    certain="boolean",
)
ALIASES = IndexTable(
    "projection.aliases",
    **_COMMON_COLUMNS,
    type="smallint",
    name="text",
    alias="text",
    peer_id="uuid",
)


def _entries(item: Item) -> Iterator[tuple[IndexTable, IndexEntry]]:
    text = item.text[:MAX_CHARS]
    names = names_in(text)[:MAX_NAMES]
    certain = {name.words for name in names if name.certain}
    for words in {name.words for name in names}:
        for audience in item.audience:
            yield MENTIONS, {"audience": audience, "name": words, "certain": words in certain}
    for words, alias in set(aliases_in(text, names)):
        yield ALIASES, {"name": words, "alias": alias, "peer_id": None}
    if item.type is ItemType.MESSAGE and item.peer_id:
        for words in set(speaker_aliases_in(text, names)):
            yield ALIASES, {"name": words, "alias": None, "peer_id": item.peer_id}


ENTITY_INDEX = PerItemIndex("entities", [MENTIONS, ALIASES], _entries)
