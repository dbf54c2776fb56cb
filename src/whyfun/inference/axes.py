"""Features as places on a grid, so that every curve of every kind of feature is a table."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from whyfun.arrays import Bools, Floats, Ints
from whyfun.design import Rules
from whyfun.inference.shapes import (
    COSINES,
    FEW_LEVELS,
    Shapes,
    continuous_shapes,
    cosines,
    ordered_shapes,
    unordered_shapes,
)
from whyfun.study import Value, Variable

GRID = 41
MOST_CONTRASTS = 6
CROWDED = 0.2
"""A parameter's grid is uneven if an even one would blur this share of its values together."""
LEAST_SPREAD = 0.25
"""A shape that sets few rows apart is not stretched to unit variance: a rare answer would then
be expected to have a huge effect."""


@dataclass(frozen=True, eq=False)
class Axis:
    """One feature that varies, and the basis of its curve."""

    variable: Variable
    grid: Floats
    """(places,) The coded value at each place: level numbers, or rising values."""
    shares: Floats
    """(places,) The share of games at each place; for what describes players, of players."""
    shapes: Floats
    """(places + 1, shapes) With mean 0 and variance at most 1. The last row, for gaps, is 0."""
    prior: Floats
    """(shapes,)"""
    peaked: Bools
    """(shapes,) Which are sweet spots."""
    smooth: Floats
    """(places + 1, terms) With standard normal weights, a curve of mean 0 and variance 1."""
    contrasts: int
    """This many of the first shapes are its contrasts, which enter interactions: the slope and
    the bend, or the commonest choices."""
    observed: Floats | None
    """For a number that was not drawn: near each place, a value that was observed."""
    acts: bool = True
    """False for what is the same in both games of a pair, and so can only moderate."""
    rules: Rules | None = None
    """For a parameter."""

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
    def follows_play(self) -> bool:
        """Whether it is a game's own telemetry, and so a consequence of the settings."""
        return not (self.is_parameter or self.moderates)

    @property
    def unordered(self) -> bool:
        return self.variable.kind == "choices"

    @property
    def discrete(self) -> bool:
        """Whether it has separate levels, more than a slope and a bend could describe."""
        seen = np.count_nonzero(self.shares)
        return bool(seen > 3 and (self.variable.options or seen <= FEW_LEVELS))

    @cached_property
    def tested(self) -> Floats:
        """The codes that the data can speak for: any number in range, but only levels seen."""
        if self.variable.options:
            return self.grid[self.shares > 0]
        return np.unique(self.variable.nearest(self.grid)) if self.variable.unit else self.grid

    @property
    def quotable(self) -> Floats:
        """The codes that a report may quote."""
        return self.tested if self.observed is None else self.observed

    @cached_property
    def advisable(self) -> Floats:
        """The tested codes that today's study allows; if none, the nearest that it does."""
        today = self._today
        if not today.options:
            return np.unique(today.nearest(self.tested))
        codes = np.array([self.variable.encode(option) for option in today.options])
        return np.intersect1d(codes, self.tested) if np.isin(codes, self.tested).any() else codes

    @property
    def current(self) -> float | None:
        """The code of the study's `current`, within what was tested; None if it has none."""
        if self.variable.current is None:
            return None
        code = self.variable.encode(self.variable.current)
        ends = self.advisable[[0, -1]]
        return code if self.unordered else float(np.clip(code, ends[0], ends[1]))

    @property
    def typical(self) -> float:
        """The code of the commonest choice, or of the median."""
        code = self.grid[self.shares.argmax()] if self.unordered else self.quantiles(0.5)
        if self.variable.options or self.variable.unit:
            return float(self.advisable[np.abs(self.advisable - code).argmin()])
        return float(np.clip(code, self.advisable[0], self.advisable[-1]))

    @property
    def _today(self) -> Variable:
        return self.rules.declared[self.name] if self.rules else self.variable

    def admits(self, codes: Floats) -> Bools:
        """Whether each code lies within what today's study allows."""
        if self.variable.options:
            return np.isin(codes, self.advisable)
        low, high = self._today.range or (-np.inf, np.inf)
        return np.asarray((low <= codes) & (codes <= high))

    def quantiles(self, shares: Floats | float) -> Floats:
        """The codes below which these shares of the playtest lie."""
        return np.asarray(self.grid[np.searchsorted(self.shares.cumsum(), shares)])

    def value(self, code: float) -> Value:
        return self.variable.decode(float(code))

    def locate(self, codes: Floats) -> Ints:
        """The nearest place to each code; `len(grid)` where it is missing."""
        return np.where(np.isnan(codes), len(self.grid), _nearest(self.grid, codes))

    def interpolate(self, tables: Floats, codes: Floats) -> Floats:
        """(..., places + 1) at (codes,) gives (..., codes). A NaN takes the last entry."""
        locate = _remembered_neighbours if len(codes) <= 2 * GRID else _neighbours
        below, above, shares = locate(self, np.asarray(codes, dtype=float).tobytes())
        values = tables.take(below, axis=-1)
        return values if shares is None else values + shares * (tables.take(above, -1) - values)

    def covers(self, value: Value) -> bool:
        """Whether a value was tested, or lies among those that were."""
        seen, code = self.tested, self.variable.encode(value)
        if self.unordered:
            return code in seen
        slack = 0.05 * np.ptp(seen)
        return bool(seen[0] - slack <= code <= seen[-1] + slack)


def _neighbours(axis: Axis, packed: bytes) -> tuple[Ints, Ints, Floats | None]:
    """The places on either side of each code, and how far along it lies, unless none does."""
    codes, last = np.frombuffer(packed), len(axis.grid) - 1
    at = np.where(np.isnan(codes), last + 1, np.interp(codes, axis.grid, np.arange(last + 1)))
    below = at.astype(np.int64)
    return below, np.minimum(below + 1, last), at - below if (at > below).any() else None


# A search asks about the same codes for each goal, and again at each step.
_remembered_neighbours = lru_cache(maxsize=1024)(_neighbours)


def make_axis(
    variable: Variable,
    values: Floats,
    weights: Floats,
    *,
    drawn: bool,
    acts: bool = True,
    rules: Rules | None = None,
) -> Axis:
    """Lay out a feature's (rows, games) values; `drawn` if they were drawn over its range.

    `weights` (rows,) say how much each row counts in the feature's average.
    """
    known = ~np.isnan(values)
    if variable.options:
        grid = np.arange(len(variable.options), dtype=float)
    else:
        grid = _number_grid(variable, values[known], drawn)
        if variable.role == "parameter":
            grid = _uncrowded(grid, values[known])
    weights = np.broadcast_to(weights[:, None], values.shape)[known]
    shares = np.bincount(_nearest(grid, values[known]), weights, len(grid)) / weights.sum()

    shapes, smooth = _basis(variable, shares, drawn)
    tables, smooth = shapes.tables - shares @ shapes.tables, smooth - shares @ smooth
    spread = np.sqrt(shares @ tables**2)
    scale = np.maximum(spread, LEAST_SPREAD * np.ptp(tables, axis=0) + 1e-9)
    tables = np.vstack([tables / scale, np.zeros(len(scale))])
    smooth = np.vstack([smooth / np.sqrt(np.mean(np.sum(smooth**2, axis=1))), 0 * smooth[0]])
    if variable.kind == "choices":
        tables[:-1][shares == 0] = smooth[:-1][shares == 0] = 0
    prior = shapes.prior * (spread / scale) ** 2
    contrasts = min(len(prior), MOST_CONTRASTS if variable.kind == "choices" else 2)
    prior /= prior.sum() or 1
    observed = None
    if not (variable.options or drawn):
        ranked = np.sort(values[known])
        observed = np.unique(ranked[_nearest(ranked, grid)])
    return Axis(
        variable,
        grid,
        shares,
        tables,
        prior,
        shapes.peaked,
        smooth,
        contrasts,
        observed,
        acts,
        rules,
    )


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


def _basis(variable: Variable, shares: Floats, drawn: bool) -> tuple[Shapes, Floats]:
    """The shapes and the smooth terms at every place. An unplayed level follows its neighbours."""
    even, seen = np.linspace(0, 1, len(shares)), np.flatnonzero(shares)
    if not variable.options and len(seen) > FEW_LEVELS:
        # Half-way to ranks, so that a skewed feature's crowded end gets its share of shapes.
        ranks = np.cumsum(shares) - shares / 2
        positions = even if drawn else (even + (ranks - ranks[0]) / np.ptp(ranks)) / 2
        return continuous_shapes(positions), cosines(positions, COSINES)
    if len(seen) == 1:
        seen = np.array([0, len(shares) - 1])
    if variable.kind == "choices":
        shapes, smooth = unordered_shapes(shares[seen]), np.eye(len(seen))
    else:
        shapes = ordered_shapes(len(seen))
        smooth = cosines((np.arange(len(seen)) + 0.5) / len(seen), len(seen) - 1)
    tables, smooth = (
        np.column_stack([np.interp(even, even[seen], column) for column in columns.T])
        for columns in (shapes.tables, smooth)
    )
    return Shapes(tables, shapes.prior, shapes.peaked), smooth


def _number_grid(variable: Variable, values: Floats, drawn: bool) -> Floats:
    low, high = float(values.min()), float(values.max())
    # Drawn values stand for their whole range, unless chance cannot explain what they leave out.
    covered = max(0.75, 1 - 10 / len(values))
    if drawn and variable.range and high - low > covered * (variable.range[1] - variable.range[0]):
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
