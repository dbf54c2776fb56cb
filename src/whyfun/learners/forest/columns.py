"""Features as ranks, prepared once for all the forests grown on a table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whyfun.arrays import Bools, Floats, Ints

Codes = NDArray[np.int32]

MOST_CHOICES = 32
"""A subset of choices is a 32-bit set. A feature with more is split by the order of its codes."""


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
    """Each feature's distinct values in ascending order, one feature after another."""


def prepare(values: Floats, unordered: Bools) -> Columns:
    """Rank (rows, features) values, which have no gaps. `unordered` is (features,)."""
    table = np.ascontiguousarray(values.T, dtype=np.float64)
    order = table.argsort(axis=1)
    ascending = np.take_along_axis(table, order, axis=1)
    rises = np.ones(table.shape, dtype=bool)
    rises[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    codes = np.empty(table.shape, dtype=np.int32)
    np.put_along_axis(codes, order, rises.cumsum(axis=1, dtype=np.int32) - 1, axis=1)
    levels = rises.sum(axis=1)
    by_subset = np.asarray(unordered, dtype=bool) & (levels > 2) & (levels <= MOST_CHOICES)
    return Columns(codes, levels, by_subset, ascending[rises])


def nearest_codes(values: Floats, distinct: Floats, levels: Ints) -> Codes:
    """(features, rows) For new (rows, features) values, the codes of the nearest known ones."""
    codes = np.empty(values.shape[::-1], dtype=np.int32)
    for place, known in enumerate(np.split(distinct, levels.cumsum()[:-1])):
        column = values[:, place]
        above = np.searchsorted(known, column).clip(max=len(known) - 1)
        below = (above - 1).clip(min=0)
        codes[place] = np.where(
            column / 2 - known[below] / 2 < known[above] / 2 - column / 2, below, above
        )
    return codes
