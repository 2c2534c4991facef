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
        is_member = groups == np.arange(len(self))[:, None]
        places = np.dot(self, is_member.cumsum(axis=1) * is_member)
        return np.asarray(places.argsort(kind="stable"))
