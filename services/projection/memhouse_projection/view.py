"""What one search may see. Every query of it selects through the visibility rule."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from memhouse_projection.items import ItemType
from memhouse_rpc.reading import Reading

ItemTypes = tuple[ItemType, ...]


@dataclass(frozen=True, slots=True)
class View:
    reading: Reading
    types: ItemTypes
    as_of: datetime | None

    @property
    def parameters(self) -> dict[str, object]:
        reading = self.reading
        return {"reader": reading.reader_id, "scopes": reading.scope_ids, "as_of": self.as_of}


def of_each(types: ItemTypes, select: Callable[[ItemType], str]) -> str:
    return " UNION ALL ".join(f"({select(item)})" for item in types)
