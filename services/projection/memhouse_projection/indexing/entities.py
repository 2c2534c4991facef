"""Entities: the names that an item mentions, and those that it says are one."""

from collections.abc import Iterator

from memhouse_projection.indexing.index import Entry, PlainIndex
from memhouse_projection.items import Item, ItemType
from memhouse_projection.language.names import aliases_in, names_in, own_names_in
from memhouse_store.bulk_insert import BulkInsert

MAX_NAMES = 500  # of one item

_ENTRY = {"scope_id": "uuid", "item_id": "uuid", "type": "smallint"}
MENTIONS = BulkInsert(
    "projection.mentions", "", **_ENTRY, audience="uuid", name="text", certain="boolean"
)
ALIASES = BulkInsert("projection.aliases", "", **_ENTRY, name="text", alias="text", peer_id="uuid")


def _entries(item: Item) -> Iterator[tuple[BulkInsert, Entry]]:
    names = names_in(item.text)[:MAX_NAMES]
    certain = {name.words for name in names if name.certain}
    for words in {name.words for name in names}:
        for audience in item.audience:
            yield MENTIONS, {"audience": audience, "name": words, "certain": words in certain}
    link: Entry = {"alias": None, "peer_id": None}
    for words, alias in set(aliases_in(item.text, names)):
        yield ALIASES, link | {"name": words, "alias": alias}
    if item.type is ItemType.MESSAGE and item.peer_id:
        for words in set(own_names_in(item.text, names)):
            yield ALIASES, link | {"name": words, "peer_id": item.peer_id}


ENTITIES = PlainIndex("entities", [MENTIONS, ALIASES], _entries)
