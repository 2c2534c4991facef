"""Binary quantization: reduces a vector of any width to a 512-bit sketch.

The sketch is the signs of the vector's coordinates after a fixed random rotation. Similar vectors
have sketches at a small Hamming distance.
"""

from functools import cache
from hashlib import shake_128

import numpy as np
from numpy.typing import NDArray

from memhouse_models.local_embedder import Vector
from memhouse_models.vector_space import VectorSpace

SKETCH_BITS = 512
ROTATION_SEEDS = (b"first", b"second")  # changing these invalidates every stored sketch


@cache
def _signs(size: int) -> list[NDArray[np.int8]]:
    bits = [np.frombuffer(shake_128(seed).digest(size), np.int8) & 1 for seed in ROTATION_SEEDS]
    return [2 * each - 1 for each in bits]


def rotate(vectors: Vector, space: VectorSpace) -> Vector:
    """Centre and rotate a vector, or each row, so that all coordinates vary about as much."""
    size = max(space.width, SKETCH_BITS)
    rotated = np.zeros((*vectors.shape[:-1], size))
    rotated[..., : space.width] = vectors - space.centre
    for signs in _signs(size):
        spectrum = np.fft.fft(rotated * signs)
        rotated = spectrum.real - spectrum.imag  # the Hartley transform, which keeps angles
    return rotated[..., :SKETCH_BITS].astype(np.float32)


def sketch_of(rotated_vectors: Vector) -> NDArray[np.uint64]:
    return np.packbits(rotated_vectors > 0, axis=-1).view(np.uint64)
