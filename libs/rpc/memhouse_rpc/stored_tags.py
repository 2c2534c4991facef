"""A request's tags and metadata, in the form in which the database stores and compares them."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from memhouse.api.v1.metadata_pb2 import MetadataValue
from memhouse.wire.metadata import metadata_from_proto


class Tagged(Protocol):
    """A protobuf message that has both fields."""

    @property
    def tags(self) -> Sequence[str]: ...
    @property
    def metadata(self) -> Mapping[str, MetadataValue]: ...


class StoredTags(NamedTuple):
    """The values for the jsonb columns `tags` and `metadata`: JSON text, or None when empty."""

    tags: str | None
    metadata: str | None

    @classmethod
    def of(cls, message: Tagged) -> "StoredTags":
        """Tags keep their order, and a repeated one is dropped."""
        tags, metadata = message.tags, message.metadata
        if not (tags or metadata):
            return UNTAGGED
        return cls(
            json.dumps(list(dict.fromkeys(tags))) if tags else None,
            json.dumps(metadata_from_proto(metadata)) if metadata else None,
        )

    def canonical(self) -> list[object]:
        """A value for a hash, in which the order of the tags makes no difference."""
        return [sorted(json.loads(self.tags or "[]")), self.metadata]


UNTAGGED = StoredTags(None, None)
