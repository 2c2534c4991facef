"""An embedder's vector space, measured so that one set of thresholds suits every embedder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memhouse_models.local_embedder import Vector

# Unrelated sentences, whose vectors give a space's centre and floor. Stored binary-quantised
# vectors depend on that centre, so these cannot change.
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
MIN_COSINE_RANGE = 0.05  # keeps `similarity` from dividing by almost zero


def unit(vector: Vector) -> Vector:
    """Scale to length 1. A zero vector stays as it is."""
    return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class VectorSpace:
    """What is measured of one embedder: where its vectors lie, and how close unrelated ones are."""

    identity: str  # provider, model and width
    centre: Vector  # the mean of the probes' vectors
    floor: float  # the cosine of two unrelated texts: about 0 for some models, and 0.7 for others
    english_only: bool

    @classmethod
    def of(cls, identity: str, probes: Sequence[Vector], *, english_only: bool) -> "VectorSpace":
        """Measure a space from the unit vectors of PROBES."""
        matrix = np.array(probes)
        floor = (matrix @ matrix.T)[np.triu_indices(len(matrix), 1)].mean()
        return cls(identity, matrix.mean(axis=0), float(floor), english_only)

    @property
    def width(self) -> int:
        return len(self.centre)

    def similarity(self, cosines: NDArray[np.float64]) -> NDArray[np.float64]:
        """Rescale cosines, so that unrelated texts give 0 and the same text gives 1."""
        return (cosines - self.floor) / max(1 - self.floor, MIN_COSINE_RANGE)
