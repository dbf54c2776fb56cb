"""Features as ranks, prepared once for all the forests grown on a table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whyfun.arrays import Bools, Floats, Ints
from whyfun.learners.forest.lanes import WIDTH

Codes = NDArray[np.int32]

MOST_CHOICES = 32
"""A subset of choices is a 32-bit set. A feature with more is split by the order of its codes."""
BLOCK = 2**16
"""Values ranked at a time, so that the work stays in the CPU's cache."""


@dataclass(frozen=True, eq=False)
class Columns:
    """A table as trees see it. It knows nothing of any outcome."""

    codes: Codes
    """(features, rows) The rank of each value among its feature's distinct values."""
    levels: Ints
    """(features,) How many distinct values each feature has."""
    by_subset: Bools
    """(features,) Whether a split sends a subset of the codes one way, and not a range."""
    distinct: Floats
    """Each feature's distinct values in ascending order, one after another, then WIDTH zeros."""


def prepare(values: Floats, unordered: Bools) -> Columns:
    """Rank (rows, features) values, which have no gaps. `unordered` is (features,)."""
    rows, features = values.shape
    codes, levels = np.empty((features, rows), dtype=np.int32), np.empty(features, dtype=np.int64)
    distinct, each = [], max(1, BLOCK // max(rows, 1))
    for first in range(0, features, each):
        block = slice(first, first + each)
        table = np.ascontiguousarray(values.T[block], dtype=np.float64)
        order = table.argsort(axis=1) + rows * np.arange(len(table))[:, None]
        ascending = table.take(order)
        rises = np.ones(table.shape, dtype=bool)
        rises[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
        codes[block].put(order, rises.cumsum(axis=1, dtype=np.int32) - 1)
        levels[block] = rises.sum(axis=1)
        distinct.append(ascending[rises])
    by_subset = np.asarray(unordered, dtype=bool) & (levels > 2) & (levels <= MOST_CHOICES)
    return Columns(codes, levels, by_subset, np.concatenate([*distinct, np.zeros(WIDTH)]))


def nearest_codes(values: Floats, distinct: Floats, levels: Ints) -> Codes:
    """(features, rows) For new (rows, features) values, the codes of the nearest known ones."""
    codes = np.empty(values.shape[::-1], dtype=np.int32)
    for place, known in enumerate(np.split(distinct, levels.cumsum())[:-1]):
        column = values[:, place]
        above = np.searchsorted(known, column).clip(max=len(known) - 1)
        below = (above - 1).clip(min=0)
        codes[place] = np.where(
            column / 2 - known[below] / 2 < known[above] / 2 - column / 2, below, above
        )
    return codes
