"""Chooses the reader's standing instructions and preferences that apply to a query."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from uuid import UUID

from memhouse.projection.v1 import projection_pb2 as pb
from memhouse_projection.context.card_reader import CardReader

# A needless instruction costs one line, and a missing one costs a bad answer, so its bar is low.
MIN_SIMILARITY = {"instruction": 0.08, "preference": 0.1}

_HAS_CONDITION = re.compile(r"\b(?:when(?:ever)?|if|(?:any|each|every) ?time)\b", re.IGNORECASE)


def standing_entries(
    card_reader: CardReader,
    reader_key: str,
    instructions: Sequence[pb.CardEntry],
    similarity: Mapping[UUID, float],
) -> list[pb.CardEntry]:
    """Those nearest to the query, in turn with the instructions that always apply.

    A new instruction has no vector yet, so it is taken to apply.
    """
    nearest_first = sorted(similarity, key=similarity.__getitem__, reverse=True)
    near = [
        entry
        for entry in card_reader.statements(nearest_first)
        if entry.peer_key == reader_key
        and similarity.get(UUID(entry.id), 1) >= MIN_SIMILARITY.get(card_reader.kinds[entry.id], 0)
    ]
    new_ids = {str(statement.id) for statement in card_reader.rows.unindexed}
    always = [e for e in instructions if e.id in new_ids or not _HAS_CONDITION.search(e.text)]
    return list({e.id: e for e in chain(*zip_longest(near, always)) if e}.values())
