"""An outcome's answers: as normal scores for fitting, and in their own terms for reporting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from whyfun.arrays import Bools, Floats, Ints
from whyfun.dataset import BOTH, FIRST, NEITHER, SECOND
from whyfun.findings.link import Link, calibrate
from whyfun.findings.results import Measure
from whyfun.study import Variable

MOST_BINS = 26
LEAST_IN_BIN = 3
LEAST_TOP_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class Response:
    """One outcome, sorted into ordered bins: its levels, or stretches of a number."""

    variable: Variable
    measure: Measure
    scores: Floats
    """(rows,) About normal, with mean 0 and variance 1."""
    bins: Ints
    """(rows,)"""
    bin_scores: Floats
    values: Floats
    """(bins,) What the exported model predicts: the number, or the level counted from 0."""
    measured: Floats
    """(bins,) Each bin in the terms of `measure`."""

    @property
    def counts(self) -> Floats:
        return np.bincount(self.bins, minlength=len(self.values)).astype(float)

    def deviation(self, values: Floats) -> float:
        """The standard deviation of a value given for each bin."""
        shares = self.counts / len(self.bins)
        return max(float(np.sqrt(shares @ (values - shares @ values) ** 2)), 1e-12)

    @cached_property
    def scale_error(self) -> float:
        """The relative standard error of the slope of the values on their scores."""
        shares = self.counts / len(self.bins)
        centred = self.values - shares @ self.values
        slope = float(shares @ (centred * self.bin_scores) / (shares @ self.bin_scores**2))
        bends = self.bin_scores * (centred - slope * self.bin_scores)
        return min(float(np.sqrt(shares @ bends**2 / len(self.bins))) / slope, 0.5)

    @property
    def worth(self) -> Floats | None:
        """(bins,) How good each bin is, in weighted standard deviations; None without a goal."""
        goal = self.variable.goal
        if goal is None:
            return None
        if goal in ("max", "min"):
            worth = self.values if goal == "max" else -self.values
        elif self.variable.options:
            worth = self.measured
        else:
            worth = -np.abs(self.values - float(goal))
        deviation = self.deviation(worth)
        # A level that nobody gave has no deviation of its own.
        return worth * self.variable.weight / max(deviation, 0.1 * float(np.ptp(worth)))

    def link(
        self, effects: Floats, shares: Floats | None = None, rows: Bools | None = None
    ) -> Link:
        """The link for effects that occur in `shares` (equal by default) among `rows` (all)."""
        if shares is None:
            effects = np.quantile(effects, (np.arange(64) + 0.5) / 64)
            shares = np.full(64, 1 / 64)
        bins = self.bins if rows is None else self.bins[rows]
        counts = np.bincount(bins, minlength=len(self.values)).astype(float)
        return calibrate(counts, self.bin_scores, effects, shares)


def make_response(outcome: Variable, answers: Floats) -> Response:
    """Prepare answers that have no gaps and are not all alike.

    A comparison's answer is BOTH for any tie, and then ranks between the two wins.
    """
    if outcome.compare:
        answers = np.select([answers == SECOND, answers == FIRST], [0.0, 2.0], 1.0)
    _, places, counts = np.unique(answers, return_inverse=True, return_counts=True)
    # The mean of a normal variable between the quantiles that each answer covers.
    density = np.exp(-0.5 * ndtri(np.append(0, counts.cumsum()) / len(answers)) ** 2)
    scores = (-np.diff(density) / counts)[places]
    scores /= scores.std()

    if outcome.compare:
        bins, values = answers.astype(np.int64), np.array([0.0, 0.5, 1.0])
        measure, measured = Measure("wins"), values
    elif outcome.options:
        bins, values = answers.astype(np.int64), np.arange(len(outcome.options), dtype=float)
        measure, measured = _level_measure(outcome, np.bincount(bins, minlength=len(values)))
    else:
        bins = _number_bins(counts)[places]
        # One session left running overnight must not set the scale of every effect.
        tame = answers
        if len(counts) > MOST_BINS:
            tail = max(1, len(answers) // 1000)
            tame = answers.clip(*np.sort(answers)[[tail, -tail - 1]])
        scores = _natural_scores(tame, scores)
        values = np.bincount(bins, tame) / np.bincount(bins)
        measure, measured = Measure("mean"), values
    seen = np.unique(bins)
    means = np.bincount(bins, scores)[seen] / np.bincount(bins)[seen]
    bin_scores = np.interp(np.arange(len(values)), seen, means)
    return Response(outcome, measure, scores, bins, bin_scores, values, measured)


def _natural_scores(numbers: Floats, rank_scores: Floats) -> Floats:
    """The numbers themselves, or their logarithms, if either is about symmetric and light-tailed.

    Effects most likely add up on such a scale, and ranking would bend them into interactions.
    """
    for scale in [numbers, *([np.log(numbers)] if numbers.min() > 0 else [])]:
        scores = (scale - scale.mean()) / scale.std()
        if abs(np.mean(scores**3)) < 0.4 and np.mean(scores**4) < 3.6:
            return np.asarray(scores)
    return rank_scores


def _number_bins(counts: Ints) -> Ints:
    """A bin for each distinct value, merged so that bins are few and none is one player's."""
    if len(counts) <= 2:
        return np.arange(len(counts))
    total, ends = counts.sum(), counts.cumsum()
    bins = np.arange(len(counts))
    if len(counts) > MOST_BINS:
        middles = ndtri((ends - counts / 2) / total)
        bins = np.digitize(middles, np.linspace(-2.6, 2.6, MOST_BINS - 1))
    starts, last = [], 0
    for place in np.flatnonzero(np.diff(bins)):
        if min(ends[place] - last, total - ends[place]) >= LEAST_IN_BIN:
            starts.append(int(place) + 1)
            last = ends[place]
    return np.digitize(np.arange(len(counts)), starts or [len(counts) // 2])


def _level_measure(outcome: Variable, counts: Ints) -> tuple[Measure, Floats]:
    """The share who give the goal's answer; a scale's mean; or the share of the top answers."""
    levels = outcome.options
    if outcome.goal is not None and outcome.goal not in ("max", "min"):
        return Measure("share", (outcome.goal,)), np.eye(len(levels))[levels.index(outcome.goal)]
    numbers = np.array([level for level in levels if not isinstance(level, str)], dtype=float)
    if len(numbers) == len(levels) > 2 and (np.diff(numbers) > 0).all():
        return Measure("mean"), numbers
    top_shares = counts[::-1].cumsum()[::-1] / counts.sum()
    first = max(np.flatnonzero(top_shares >= LEAST_TOP_SHARE)[-1], np.flatnonzero(counts)[0] + 1)
    return Measure("share", levels[first:]), (np.arange(len(levels)) >= first).astype(float)


def comparison_rows(answers: Floats) -> tuple[Ints, Floats, Floats]:
    """Each comparison's row, its games' signs, and its answer, with a second row for each tie.

    A comparison weighs one game against the other. "Both" or "neither" also says whether the
    two were good on average, which the second row holds as a win or a loss of their mean.
    """
    ties = np.flatnonzero((answers == BOTH) | (answers == NEITHER))
    if len(np.unique(answers[ties])) < 2:
        ties = ties[:0]
    rows = np.append(np.arange(len(answers)), ties)
    signs = np.repeat([[1.0, -1.0], [0.5, 0.5]], [len(answers), len(ties)], axis=0)
    return rows, signs, np.append(answers, np.where(answers[ties] == BOTH, FIRST, SECOND))
