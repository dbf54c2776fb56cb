"""Looking for settings of greater worth.

The JavaScript and C# clients try the same settings in the same order, so that all three choose
alike. Change them together.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from whyfun.arrays import Bools, Floats
from whyfun.model.features import Feature

NOISE = 1e-12  # A smaller gain is rounding error, which differs between languages.
STARTS = 12
MAX_SWEEPS = 20
REFINEMENTS = (0.05, 0.005, 0.0005)
SPREAD = np.arange(-10, 11) / 10
LOW_END = 0.5 ** np.arange(5, 12)  # Settings such as 1, 2, 5 and 1000 crowd below the first step.


class Search:
    """Coordinate ascent, or a choice among variants. Points are codes of shape (features,)."""

    def __init__(
        self,
        worth: Callable[[Floats], Floats],
        parameters: Sequence[Feature],
        variants: Sequence[Floats],
    ) -> None:
        self._worth = worth
        self._parameters = parameters
        self._adjustable = sorted((p for p in parameters if p.adjustable), key=lambda p: p.name)
        self._variants = np.array(variants)

    def best(self, current: Floats) -> Floats:
        if len(self._variants):
            games = self._games(current)
            winner = games[_first_best(self._worth(games))]
            return winner if self._adjusts(winner, current) else current
        # Parameters that interact can trap one climb, so several start from scattered settings.
        current = self._within_bounds(current)
        points, scatter = np.tile(current, (STARTS, 1)), 1
        for point in points[1:]:
            for parameter in self._adjustable:
                scatter = scatter * 48271 % 2147483647
                options = _everywhere(parameter)
                point[parameter.index] = options[scatter % len(options)]
        self._climb(points, None)
        summit = points[[_first_best(self._worth(points))]]
        for reach in REFINEMENTS:
            self._climb(summit, reach)
        return self._undo_idle_changes(summit[0], current)

    def step(self, current: Floats, reach: float) -> Floats:
        if len(self._variants):
            games = self._games(current)
            better = self._worth(games) > self._worth(current) + NOISE
            games = games[better & self._adjusts(games, current)]
            return games[_first_best(-self._distance(games, current))] if len(games) else current
        point = self._within_bounds(current)
        self._sweep(point[None], reach)
        return point

    def _climb(self, points: Floats, reach: float | None) -> None:
        for _ in range(MAX_SWEEPS):
            if not self._sweep(points, reach):
                return

    def _sweep(self, points: Floats, reach: float | None) -> bool:
        """Move each parameter in turn to its best option, in place. True if anything moved."""
        moved = False
        for parameter in self._adjustable:
            at = points[:, parameter.index]
            options = _everywhere(parameter) if reach is None else _nearby(parameter, at, reach)
            # The first trial stays put, and so wins ties.
            trials = np.repeat(points[:, None], 1 + options.shape[-1], axis=1)
            trials[:, 1:, parameter.index] = options
            chosen = [_first_best(worths) for worths in self._worth(trials)]
            points[:] = trials[np.arange(len(points)), chosen]
            moved |= any(chosen)
        return moved

    def _undo_idle_changes(self, summit: Floats, current: Floats) -> Floats:
        """A scattered start may have moved a parameter that is nothing to this player."""
        for parameter in self._adjustable:
            undone = summit.copy()
            undone[parameter.index] = current[parameter.index]
            if self._worth(undone) >= self._worth(summit) - NOISE:
                summit = undone
        return summit

    def _within_bounds(self, current: Floats) -> Floats:
        point = current.copy()
        for parameter in self._adjustable:
            point[parameter.index] = min(max(point[parameter.index], parameter.low), parameter.high)
        return point

    def _games(self, current: Floats) -> Floats:
        """Every variant, as this player would play it."""
        return np.where(np.isnan(self._variants), current, self._variants)

    def _adjusts(self, games: Floats, current: Floats) -> Bools:
        adjustable = [parameter.index for parameter in self._adjustable]
        return np.asarray((games != current)[..., adjustable].any(axis=-1))

    def _distance(self, games: Floats, current: Floats) -> Floats:
        distance = np.zeros(len(games))
        for p in self._parameters:
            gap = np.abs(games[:, p.index] - current[p.index])
            distance += np.minimum(gap / (p.high - p.low or 1) if p.ordered else gap, 1)
        return distance


def _first_best(worths: Floats) -> int:
    return int(np.argmax(worths >= worths.max() - NOISE))


def _everywhere(parameter: Feature) -> Floats:
    if parameter.levels:
        return np.arange(len(parameter.levels), dtype=np.float64)
    low, high = parameter.low, parameter.high
    # The bounds come first, or the grid's ends would stand in for them with a rounding error.
    even = (low + high) / 2 + (high - low) / 2 * SPREAD
    return _allowed(parameter, np.concatenate([[low, high], even, low + (high - low) * LOW_END]))


def _nearby(parameter: Feature, at: Floats, reach: float) -> Floats:
    """Options within `reach` (a share of the range) of each value, or the neighbouring levels."""
    if not parameter.ordered:
        return _everywhere(parameter)
    if parameter.levels:
        return _allowed(parameter, at[:, None] + [-1, 1])
    width = reach * (parameter.high - parameter.low)
    if parameter.integer:
        width = max(1, math.floor(width))
    return _allowed(parameter, at[:, None] + width * SPREAD)


def _allowed(parameter: Feature, values: Floats) -> Floats:
    if parameter.integer:
        return np.clip(np.floor(values + 0.5), math.ceil(parameter.low), math.floor(parameter.high))
    return np.clip(values, parameter.low, parameter.high)
