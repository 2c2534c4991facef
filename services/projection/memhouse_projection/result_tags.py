"""Fills in the tags and metadata of results that have been chosen, and that the reader may see."""

from collections.abc import Sequence
from typing import Any

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse.wire.metadata import metadata_to_proto
from memhouse_projection.search.search_view import SearchView
from memhouse_store.read_routine import ReadRoutine

TagsById = dict[str, Any]  # for each item that has any, a pair of its tags and its metadata
Results = Sequence[pb.Candidate | pb.CardEntry]

READ_TAGS = ReadRoutine(TagsById, "read_tags", "view", "items")


async def read_tags(view: SearchView, results: Results) -> TagsById:
    return await view.call(READ_TAGS, items=[(each.id, each.type) for each in results])


def add_tags(results: Results, by_id: TagsById) -> None:
    for result in results:
        if found := by_id.get(result.id):
            tags, metadata = found
            result.tags.extend(tags)
            for key, value in metadata_to_proto(metadata).items():
                result.metadata[key].CopyFrom(value)
