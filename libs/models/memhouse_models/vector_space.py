"""An embedder's vector space, measured so that one set of thresholds suits every embedder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memhouse_models.local_embedder import Vector

# No two are about the same thing. Stored sketches depend on them, so they cannot change.
PROBES = (
    "Glaciers carve deep valleys.",
    "Quarterly tax returns fall due soon!",
    "My cousin knits woollen socks",
    "Which compiler flag enables warnings?",
    "Simmer onions until golden.",
    "Their goalkeeper saved two penalties.",
    "Violins need regular tuning",
    "Parliament debated fishing quotas.",
    "Antibiotics cannot cure viruses.",
    "Flight 88 boards from gate nine.",
    "Could somebody water these tulips?",
    "Roman emperors minted silver coins.",
)
NARROWEST = 0.05


def unit(vector: Vector) -> Vector:
    return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class VectorSpace:
    identity: str  # provider, model and width
    centre: Vector
    floor: float  # the cosine of two unrelated texts: about 0 for some models, and 0.7 for others
    english_only: bool

    @classmethod
    def of(cls, identity: str, probes: Sequence[Vector], *, english_only: bool) -> "VectorSpace":
        matrix = np.array(probes)
        floor = (matrix @ matrix.T)[np.triu_indices(len(matrix), 1)].mean()
        return cls(identity, matrix.mean(axis=0), float(floor), english_only)

    @property
    def width(self) -> int:
        return len(self.centre)

    def similarity(self, cosines: NDArray[np.float64]) -> NDArray[np.float64]:
        """0 for unrelated texts, and 1 for the same text."""
        return (cosines - self.floor) / max(1 - self.floor, NARROWEST)
