"""Features as columns of comparable size, for learners that measure distances or weigh inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from whyfun.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Encoding:
    """One column for each number or ordered answer, and one for each choice of an unordered one.

    >>> values = np.array([[1.0, 0.0], [3.0, 1.0], [np.nan, 2.0]])
    >>> encoding = Encoding.fit(values, np.array([False, True]), "unit")
    >>> encoding.owners.tolist(), encoding.apply(values)[2].tolist()
    ([0, 1, 1, 1], [0.5, 0.0, 0.0, 1.0])
    """

    owners: Ints
    """(columns,) The feature to which each column belongs, in rising order."""
    choices: Floats
    """(columns,) The code that a column marks with 1; NaN for a number."""
    fill: Floats
    """(columns,) What stands in for a missing value, before scaling: the column's mean."""
    shift: Floats
    scale: Floats

    @classmethod
    def fit(
        cls, values: Floats, unordered: Bools, scaling: Literal["standard", "unit"] = "standard"
    ) -> Self:
        """Learn the columns from `values` of shape (..., features), with NaN where missing.

        "standard" centres the columns and gives each feature a total variance of 1, so that one
        with many choices weighs no more than another; "unit" maps each column to [0, 1].
        """
        values = values.reshape(-1, len(unordered))
        codes = [
            _marked_codes(values[:, feature]) if named else np.array([np.nan])
            for feature, named in enumerate(unordered)
        ]
        owners = np.repeat(np.arange(len(codes)), [len(marked) for marked in codes])
        choices = np.concatenate(codes)
        columns = _expand(values, owners, choices)
        known = ~np.isnan(columns)
        fill = np.sum(columns, axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        columns = np.where(known, columns, fill)
        lowest, span = columns.min(axis=0), np.ptp(columns, axis=0)
        # A constant column's span is rounding error at most; dividing by infinity zeroes it.
        span[span <= 1e-12 * abs(fill)] = np.inf
        if scaling == "unit":
            return cls(owners, choices, fill, lowest, span)
        variances = np.bincount(owners, np.var((columns - fill) / span, axis=0))[owners]
        return cls(owners, choices, fill, fill, span * np.sqrt(np.where(variances, variances, 1)))

    def apply(self, values: Floats) -> Floats:
        """From (..., features) to (..., columns), without gaps."""
        columns = _expand(values, self.owners, self.choices)
        filled = np.where(np.isnan(columns), self.fill, columns)
        return np.ascontiguousarray((filled - self.shift) / self.scale)

    def columns(self, features: Sequence[int] | Ints) -> Ints:
        """The places of the columns that these features own, in rising order."""
        return np.flatnonzero(np.isin(self.owners, features))


def _marked_codes(column: Floats) -> Floats:
    """The choices that get a column. Of two, one says it all."""
    seen = np.unique(column[~np.isnan(column)])
    return seen if len(seen) > 2 else np.array([seen.max(initial=0.0)])


def _expand(values: Floats, owners: Ints, choices: Floats) -> Floats:
    columns = values[..., owners]
    return np.where(np.isnan(choices) | np.isnan(columns), columns, columns == choices)
