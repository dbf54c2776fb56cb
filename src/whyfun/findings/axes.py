"""Features as places on a grid, so that every shape of every kind of feature is a table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from whyfun.arrays import Bools, Floats, Ints
from whyfun.findings.shapes import FEW_LEVELS, continuous_shapes, ordered_shapes, unordered_shapes
from whyfun.study import Value, Variable

GRID = 41
MOST_LEADS = 6
CROWDED = 0.2
"""A parameter's grid is uneven if an even one would blur this share of its values together."""
LEAST_SPREAD = 0.25
"""A shape that sets few rows apart is not stretched to unit variance: a rare answer would then
be expected to have a huge effect."""


@dataclass(frozen=True, eq=False)
class Axis:
    """One feature that varies."""

    variable: Variable
    grid: Floats
    """(places,) The coded value at each place: level numbers, or rising values."""
    codes: Ints
    """(rows, games) Each game's place; `len(grid)` where it is missing."""
    shares: Floats
    """(places,) The share of games at each place."""
    shapes: Floats
    """(places + 1, shapes) With mean 0 and variance at most 1. The last row, for gaps, is 0."""
    prior: Floats
    leads: int
    """This many leading shapes enter interactions and adjustments."""
    acts: bool = True
    """False for what is the same in both games of a pair, and so can only moderate."""

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def is_parameter(self) -> bool:
        return self.variable.role == "parameter"

    @property
    def moderates(self) -> bool:
        """Whether it describes the player. A game's own telemetry does not: the game shaped it."""
        return self.variable.role == "trait" or not self.acts

    @property
    def unordered(self) -> bool:
        return self.variable.kind == "choices"

    @property
    def rough(self) -> bool:
        """Whether it has separate levels, more than two shapes could describe."""
        seen = np.count_nonzero(self.shares)
        return bool(seen > 3 and (self.variable.options or seen <= FEW_LEVELS))

    @property
    def known(self) -> Bools:
        """(rows, games) Where it is not missing."""
        return self.codes < len(self.grid)

    @cached_property
    def has_gaps(self) -> bool:
        return not self.known.all()

    @cached_property
    def places(self) -> Ints:
        """The places that the data can speak for: any number in range, but only levels seen."""
        return np.flatnonzero(self.shares > 0 if self.variable.options else self.shares >= 0)

    def value(self, place: int) -> Value:
        return self.variable.decode(float(self.grid[place]))

    def place(self, value: Value) -> int:
        return int(np.abs(self.grid - self.variable.encode(value)).argmin())

    def covers(self, value: Value) -> bool:
        """Whether a value was tested, or lies among those that were."""
        seen, code = self.grid[self.places], self.variable.encode(value)
        if self.unordered:
            return code in seen
        slack = 0.05 * np.ptp(seen)
        return bool(seen[0] - slack <= code <= seen[-1] + slack)

    def take(self, rows: Ints) -> Self:
        return replace(self, codes=self.codes[rows])


def make_axis(variable: Variable, values: Floats, *, drawn: bool, acts: bool = True) -> Axis:
    """Lay out a feature's (rows, games) values; `drawn` if they were drawn over its range."""
    known = ~np.isnan(values)
    if variable.options:
        grid = np.arange(len(variable.options), dtype=float)
    else:
        grid = _number_grid(variable, values[known], drawn)
        if variable.role == "parameter":
            grid = _uncrowded(grid, values[known])
    codes = _nearest(grid, values)
    counts = np.bincount(codes[known], minlength=len(grid)).astype(float)
    codes[~known] = len(grid)

    shares, seen = counts / counts.sum(), np.flatnonzero(counts)
    tables, prior = _shapes(variable, shares, seen, drawn)
    tables = tables - shares @ tables
    spread = np.sqrt(shares @ tables**2)
    scale = np.maximum(spread, LEAST_SPREAD * np.ptp(tables, axis=0) + 1e-9)
    shapes = np.vstack([tables / scale, np.zeros(len(prior))])
    if variable.kind == "choices":
        shapes[:-1][counts == 0] = 0
    prior = prior * (spread / scale) ** 2
    leads = min(len(prior), MOST_LEADS if variable.kind == "choices" else 2)
    return Axis(variable, grid, codes, shares, shapes, prior / prior.sum(), leads, acts)


def _nearest(grid: Floats, values: Floats) -> Ints:
    return np.asarray(np.searchsorted((grid[1:] + grid[:-1]) / 2, values))


def _uncrowded(even: Floats, values: Floats) -> Floats:
    """The even grid or, for settings such as 1, 2, 5, 10, 100 and 1000, the settings played."""
    played, counts = np.unique(values, return_counts=True)
    codes = _nearest(even, played)
    if len(played) <= FEW_LEVELS and counts.min() > 1 and not np.diff(codes).all():
        return played
    fullest = counts[codes == np.bincount(codes, counts).argmax()]
    # The second term keeps a chance clump in a short table from counting.
    if fullest.sum() - fullest.max() < CROWDED * len(values) + 5:
        return even
    if len(played) <= GRID:
        return played
    quantiles = np.quantile(values, (np.arange(GRID) + 0.5) / GRID, method="nearest")
    decimals = 1 - int(np.floor(np.log10(np.diff(np.unique(quantiles)).min())))
    return np.unique(quantiles.round(decimals).clip(played[0], played[-1]))


def _shapes(variable: Variable, shares: Floats, seen: Ints, drawn: bool) -> tuple[Floats, Floats]:
    """Every shape at every place, and the shapes' prior weights."""
    even = np.linspace(0, 1, len(shares))
    if not variable.options and len(seen) > FEW_LEVELS:
        # Half-way to ranks, so that a skewed feature's crowded end gets its share of shapes.
        ranks = np.cumsum(shares) - shares / 2
        return continuous_shapes(even if drawn else (even + (ranks - ranks[0]) / np.ptp(ranks)) / 2)
    unordered = variable.kind == "choices"
    shapes, prior = unordered_shapes(shares[seen]) if unordered else ordered_shapes(len(seen))
    return np.column_stack([np.interp(even, even[seen], shape) for shape in shapes.T]), prior


def _number_grid(variable: Variable, values: Floats, drawn: bool) -> Floats:
    low, high = float(values.min()), float(values.max())
    if drawn and variable.range and high - low > 0.75 * (variable.range[1] - variable.range[0]):
        low, high = variable.range
    elif variable.role != "parameter":
        first, third = np.quantile(values, [0.25, 0.75])
        if third > first:
            reach = 3 * (third - first)
            low, high = max(low, first - reach), min(high, third + reach)
        # Round bounds, so that the exported model holds no player's own value.
        step = 10.0 ** np.floor(np.log10((high - low) / 3))
        step = max(step, 1.0) if variable.integer else step
        low, high = np.floor(low / step) * step, np.ceil(high / step) * step
    places = min(GRID, round(high - low) + 1) if variable.integer else GRID
    decimals = 3 - int(np.floor(np.log10(high - low)))
    return np.linspace(low, high, places).round(decimals).clip(low, high)
