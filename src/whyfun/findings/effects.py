"""Effect curves, with bands and the data behind them, in the outcome's own terms.

A curve is the posterior's prediction along one feature, averaged over everything else: its partial
dependence. Each estimate is the exported model's, and each interval the draws'.
"""

from typing import Literal

import numpy as np

from whyfun.arrays import Bools, Floats, Ints, count_distinct
from whyfun.findings.results import Effect, Interval, Observed, PlayerType, Shape
from whyfun.inference import Axis, Game, Observations, Posterior
from whyfun.study import Value

OBSERVED_BINS = 6
LEAST_PLAYERS_OF_A_TYPE = 5
PLATEAU, TURN = 0.12, 0.25
"""As shares of a curve's height: an end so near its extreme stands for it, and a peak or a dip
must stand so far out from both ends."""


def intervals(estimates: Floats, draws: Floats) -> tuple[Interval, ...]:
    """Estimates (quantities,), each with the central 90% of its (draws, quantities)."""
    tail = max(round(0.05 * (len(draws) + 1)) - 1, 0)
    low, high = np.sort(draws.T)[:, [tail, -1 - tail]].T
    low, high = np.minimum(low, estimates), np.maximum(high, estimates)
    return tuple(map(Interval, estimates.tolist(), low.tolist(), high.tolist()))


def predict(posterior: Posterior, game: Game) -> tuple[Floats, Floats]:
    """The estimates (candidates,) and the draws (draws, candidates) of the outcome's measure."""
    return posterior.summary.measure(game)[0], posterior.draws.measure(game)


def estimate_effect(
    posterior: Posterior,
    number: int,
    *,
    supported: bool,
    player: Game | None = None,
    rows: Bools | None = None,
) -> Effect:
    """An axis's effect; `supported` if a test vouches for it. A type of `player` has `rows`."""
    observations, axis = posterior.rows, posterior.rows.axes[number]
    codes = axis.quotable
    if not (supported or axis.variable.options):
        # A curve that no test vouches for gets fewer points: wide studies have thousands of them.
        codes = np.union1d(codes[:: 1 + len(codes) // 11], codes[-1])
    curve, draws = predict(posterior, {**(player or {}), axis: codes})
    # Picking the extremes of a curve that may be noise would bias their difference.
    ends = sorted([0, len(curve) - 1], key=curve.__getitem__)
    worst, best = _extremes(curve, axis) if supported or axis.unordered else ends
    units = np.array([1, observations.response.measure_deviation])
    change, standardized = intervals(
        (curve[best] - curve[worst]) / units, (draws[:, [best]] - draws[:, [worst]]) / units
    )
    return Effect(
        shape=_shape(curve, draws, worst, best, axis),
        worst=axis.value(codes[worst]),
        best=axis.value(codes[best]),
        at_worst=float(curve[worst]),
        at_best=float(curve[best]),
        change=change,
        standardized=standardized,
        settings=tuple(map(axis.value, codes)),
        curve=intervals(curve, draws),
        observed=_observed(observations, number, rows),
    )


def player_types(rows: Observations, moderator: int) -> list[tuple[PlayerType, Bools]]:
    """The types of player along an axis, and each one's rows: its levels, or its two halves."""
    axis, places = rows.axes[moderator], rows.places[moderator, 0]
    known = places < len(axis.grid)
    kinds: list[tuple[Bools, Literal["low", "high"] | None]]
    boundary = None
    if axis.variable.options:
        kinds = [(places == place, None) for place in axis.tested]
    else:
        # By each player's mean, since a style is measured anew in every pair.
        totals, counts = (np.bincount(rows.players, w) for w in (places * known, known))
        means = (totals / counts.clip(1))[rows.players]
        values, ties = np.unique(means[known], return_counts=True)
        last = int(np.abs(ties.cumsum() / known.sum() - 0.499).argmin())
        lower = means <= values[last]
        boundary = float(
            np.interp(values[last : last + 2].mean(), np.arange(len(axis.grid)), axis.grid)
        )
        kinds = [(known & lower, "low"), (known & ~lower, "high")]
    counted = [(own, side, count_distinct(rows.players[own])) for own, side in kinds]
    least = min(LEAST_PLAYERS_OF_A_TYPE, (rows.players[-1] + 1) // 4)
    return [
        (PlayerType(axis.name, _quoted(axis, int(np.median(places[own]))), side, n, boundary), own)
        for own, side, n in counted
        if n >= max(least, 2)
    ]


def binned_means(
    rows: Observations, places: Ints, used: Bools, merge: bool
) -> list[tuple[float, float, int]]:
    """The mean place, mean answer and number of the `used` games at each place, or if `merge` in
    a few bins of about equal size. `places` and `used` are (games, rows)."""
    answers = np.tile(rows.response.observed, (len(places), 1))
    if rows.response.measure.kind == "wins":
        # Only a comparison of two different settings says anything about either.
        used = used & (rows.signs[1] < 0) & (places[0] != places[1])
        answers[1] = 1 - answers[1]
    used = used & ~np.isnan(answers)
    counts = np.bincount(places[used])
    bins = np.arange(len(counts))
    if merge and np.count_nonzero(counts) > 10:
        bins = ((counts.cumsum() - counts / 2) * OBSERVED_BINS // counts.sum()).astype(np.int64)
    bins = bins[places[used]]
    counts = np.bincount(bins)
    means = (np.bincount(bins, values / counts[bins]) for values in (places[used], answers[used]))
    return [
        (float(at), float(mean), int(n)) for at, mean, n in zip(*means, counts, strict=True) if n
    ]


def _quoted(axis: Axis, place: int) -> Value:
    return axis.value(axis.quotable[np.abs(axis.quotable - axis.grid[place]).argmin()])


def _extremes(curve: Floats, axis: Axis) -> list[int]:
    """Where the curve is lowest and highest. An end stands for a plateau that reaches it."""
    extremes = [int(curve.argmin()), int(curve.argmax())]
    if axis.unordered:
        return extremes
    for which, place in enumerate(extremes):
        end = min((0, len(curve) - 1), key=lambda end: abs(curve[end] - curve[place]))
        if abs(curve[end] - curve[place]) < PLATEAU * np.ptp(curve):
            extremes[which] = end
    return extremes


def _shape(curve: Floats, draws: Floats, worst: int, best: int, axis: Axis) -> Shape:
    if axis.unordered:
        return "choices"
    for shape, turn, sign in (("peak", best, 1), ("dip", worst, -1)):
        # Levels are estimated nearly apart, so a rarely played end may turn by chance.
        sure = np.mean(sign * (draws[:, [turn]] - draws[:, [0, -1]]) > 0, axis=0).min() >= 0.95
        height = np.min(sign * (curve[turn] - curve[[0, -1]]))
        if (sure or not axis.discrete) and height > TURN * (curve[best] - curve[worst]):
            return "peak" if shape == "peak" else "dip"
    return "rises" if best > worst else "falls"


def _observed(observations: Observations, number: int, rows: Bools | None) -> tuple[Observed, ...]:
    axis, places = observations.axes[number], observations.places[number].astype(np.int64)
    used = (places < len(axis.grid)) & (True if rows is None else rows)
    means = binned_means(observations, places, used, merge=not axis.variable.options)
    return tuple(Observed(_quoted(axis, round(at)), mean, n) for at, mean, n in means)
