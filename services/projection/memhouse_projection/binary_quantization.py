"""Binary quantization: reduces a vector of any width to a 512-bit sketch.

The sketch is the signs of the vector's coordinates after a fixed random rotation. Similar vectors
have sketches at a small Hamming distance.
"""

from hashlib import shake_128

import numpy as np

from memhouse_models.local_embedder import Vector
from memhouse_models.vector_space import VectorSpace

SKETCH_BITS = 512
ROTATION_SEEDS = (b"first", b"second")  # changing these invalidates every stored sketch


def rotate(vector: Vector, space: VectorSpace) -> Vector:
    """Centre the vector and rotate it, so that all coordinates have about the same variance."""
    size = max(space.width, SKETCH_BITS)
    rotated = np.zeros(size)
    rotated[: space.width] = vector - space.centre
    for seed in ROTATION_SEEDS:
        signs = np.where(np.frombuffer(shake_128(seed).digest(size), np.uint8) & 1, 1, -1)
        spectrum = np.fft.fft(rotated * signs)
        rotated = spectrum.real - spectrum.imag  # the Hartley transform, which keeps angles
    return rotated[:SKETCH_BITS].astype(np.float32)


def sketch_of(rotated_vector: Vector) -> bytes:
    return np.packbits(rotated_vector > 0).tobytes()
