"""A vector's sketch: 512 signs, whatever its width. Near vectors have most of them in common."""

from hashlib import shake_128

import numpy as np

from memhouse_models.local_embedder import Vector
from memhouse_models.vector_space import VectorSpace

BITS = 512
ROUNDS = (b"first", b"second")  # stored sketches depend on these


def rotated(vector: Vector, space: VectorSpace) -> Vector:
    """Its offset from the centre, turned so that every coordinate says about as much."""
    size = max(space.width, BITS)
    turned = np.zeros(size)
    turned[: space.width] = vector - space.centre
    for seed in ROUNDS:
        signs = np.where(np.frombuffer(shake_128(seed).digest(size), np.uint8) & 1, 1, -1)
        spectrum = np.fft.fft(turned * signs)
        turned = spectrum.real - spectrum.imag  # the Hartley transform, which keeps angles
    return turned[:BITS].astype(np.float32)


def signs_of(rotated_vector: Vector) -> bytes:
    return np.packbits(rotated_vector > 0).tobytes()
