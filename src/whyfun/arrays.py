"""The array types that layers pass to one another."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def renumber(labels: Ints | Bools | Floats) -> Ints:
    """The same classes, counted from 0 without gaps."""
    return np.unique(labels, return_inverse=True)[1].reshape(labels.shape)


def runs(labels: Ints) -> Ints:
    """Each run of equal labels, counted from 0."""
    return np.cumsum(np.diff(labels, prepend=labels[:1]) != 0)


def count_distinct(numbers: Ints) -> int:
    """Of labels that were counted from 0, such as players."""
    return int(np.count_nonzero(np.bincount(numbers.ravel())))
