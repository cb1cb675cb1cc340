"""A few padded sizes, so that inputs of like size share one compiled program."""

import numpy as np
from jaxtyping import Int, Shaped


def bucket(size: int, *, smallest: int = 16, per_doubling: int = 1) -> int:
    """The next size of a ladder that has `per_doubling` (a power of two) rungs between powers of two."""
    if size <= smallest:
        return smallest
    rung = max(1, (1 << (size - 1).bit_length()) // (2 * per_doubling))
    return -(-size // rung) * rung


def buckets(sizes: Int[np.ndarray, " jobs"], *, smallest: int = 8) -> Int[np.ndarray, " jobs"]:
    """The next power of two, for many sizes at once."""
    return 1 << np.ceil(np.log2(np.maximum(sizes, smallest))).astype(int)


def pad_to(array: Shaped[np.ndarray, "..."], size: int, *, axis: int = 0, value: float = 0) -> np.ndarray:
    padded = np.full((*array.shape[:axis], size, *array.shape[axis + 1 :]), value, array.dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded
