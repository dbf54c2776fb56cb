"""The array types that layers pass to one another."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def renumber(labels: Ints | Bools) -> Ints:
    """The same classes, counted from 0 without gaps."""
    return np.unique(labels, return_inverse=True)[1].reshape(labels.shape)
