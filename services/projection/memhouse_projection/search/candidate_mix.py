"""Shares a list of candidates among replies, standing statements and everything else."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memhouse_projection.items import EntryType


def groups_of(entry_types: NDArray[np.integer]) -> NDArray[np.uint8]:
    """Each entry's group, as a position in `CandidateMix`."""
    first = EntryType.CHUNK.value
    return np.asarray(np.maximum(entry_types, first) - first, np.uint8)


class CandidateMix(NamedTuple):
    """Each group's stride. The nth best of a group with stride 5 is placed as if it were 5nth."""

    own: int = 1  # people's messages, other statements, and chunks
    replies: int = 5
    standing: int = 4

    def order(self, groups: NDArray[np.uint8]) -> NDArray[np.intp]:
        """The mixed order of entries that are in these groups, and are sorted best first."""
        places = np.empty(len(groups), np.intp)
        for group, stride in enumerate(self):
            is_member = groups == group
            places[is_member] = stride * np.arange(1, np.count_nonzero(is_member) + 1)
        return np.argsort(places, kind="stable")
