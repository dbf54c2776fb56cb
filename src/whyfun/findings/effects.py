"""Effect curves, with bands and the data behind them, in the outcome's own terms.

These never use the prior belief that most features do nothing: it would make every interval
hug zero, and call a feature negligible on no evidence.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, softmax

from whyfun.arrays import Bools, Floats, Ints
from whyfun.findings.axes import GRID, Axis
from whyfun.findings.evidence import Evidence, adjust, held_columns
from whyfun.findings.examine import Examination
from whyfun.findings.results import Effect, Interval, Observed, PlayerType, Shape
from whyfun.findings.sample import Sample

DRAWS = 400
MAIN_SHAPE = 0.45
OTHER_SHAPES = 0.1
"""Prior deviations: of one shape that dominates the curve, and of all the others together."""
ROUGHNESS = {OTHER_SHAPES: 0.5, 0.25: 0.25, 0.5: 0.15, 1.0: 0.1}
"""For a feature with several separate levels, which may all differ: the chance of each size
of "all the others"."""
NEGLIGIBLE = 0.1
OBSERVED_BINS = 6
LEAST_PLAYERS_OF_A_TYPE = 5


@dataclass(frozen=True)
class Estimate:
    effect: Effect
    negligible: bool
    """Whether no two settings differ by a tenth of a deviation, as far as the intervals reach."""


def intervals(draws: Floats) -> tuple[Interval, ...]:
    """The mean and the central 90% of each column of (draws, quantities)."""
    tail = round(0.05 * (len(draws) + 1)) - 1
    low, high = np.sort(draws.T)[:, [tail, -1 - tail]].T
    means = np.minimum(np.maximum(draws.mean(axis=0), low), high)
    return tuple(map(Interval, means.tolist(), low.tolist(), high.tolist()))


def estimate(
    found: Examination,
    evidence: Evidence,
    rng: np.random.Generator,
    *,
    supported: bool,
    rows: Bools | None = None,
) -> Estimate:
    """An axis's effect among `rows` (all by default); `supported` if a test vouches for it."""
    sample, response = found.sample, found.sample.response
    axis = sample.axes[evidence.axis]
    scores, information = _moments(sample, evidence, rows)
    # The rest of the model absorbs a little of any effect, by chance correlation.
    kept = max(1 - evidence.rest.terms / len(sample), 0.5)
    noise = evidence.noise
    coefficients = _draw(scores / noise, kept * information / noise, axis, rng)
    latent = coefficients @ axis.shapes[axis.places].T

    if response.measure.kind == "wins":
        curves, deviation = expit(found.fit.link.slope * latent), 0.5
    else:
        shares = axis.shares[axis.places]
        link = response.link(latent.mean(axis=0), shares, rows)
        count = len(sample) if rows is None else rows.sum()
        size, ratio = len(sample) / (len(sample.noise.starts) - 1), sample.noise.block_ratio
        level = np.sqrt((1 + ratio * size) / (1 + ratio) / count)
        curves = link.expect(response.measured, latent + rng.normal(0, level, (DRAWS, 1)))
        if not response.variable.options:
            # A long tail's few largest values leave the worth of a step in rank uncertain.
            stretch = np.exp(rng.normal(0, response.scale_error, (DRAWS, 1)))
            curves = response.values[0] + (curves - response.values[0]) * stretch
        deviation = response.deviation(response.measured)

    mean = curves.mean(axis=0)
    widest = _extremes(mean, axis)
    # Picking the extremes of a curve that may be noise would bias their difference.
    ends = [0, len(mean) - 1]
    worst, best = widest if supported or axis.unordered else sorted(ends, key=mean.__getitem__)
    change = curves[:, best] - curves[:, worst]
    # On the latent scale too: a share of middle answers can stand still while all answers move.
    reaches = [
        change / deviation,
        np.diff(curves[:, widest]) / deviation,
        np.diff(latent[:, _extremes(latent.mean(axis=0), axis)]),
    ]
    if axis.variable.options:
        # A rare level may lie between the extremes only because so little is known of it.
        reaches.append(latent - latent[:, [axis.shares[axis.places].argmax()]])
    own_terms, *standardized = intervals(np.column_stack([change, *reaches]))
    # A curve that no test vouches for gets fewer points: wide studies have thousands of them.
    step = 4 if len(mean) == GRID and not (supported or axis.variable.options) else 1
    effect = Effect(
        shape=_shape(curves, worst, best, axis),
        worst=axis.value(axis.places[worst]),
        best=axis.value(axis.places[best]),
        at_worst=float(mean[worst]),
        at_best=float(mean[best]),
        change=own_terms,
        standardized=standardized[0],
        settings=tuple(map(axis.value, axis.places[::step].tolist())),
        curve=intervals(curves[:, ::step]),
        observed=_observed(sample, axis, rows),
    )
    return Estimate(effect, all(max(-r.low, r.high) < NEGLIGIBLE for r in standardized))


def player_types(sample: Sample, moderator: int) -> list[tuple[PlayerType, Bools]]:
    """The types of player along an axis, and each one's rows: its levels, or its two halves."""
    axis = sample.axes[moderator]
    codes = axis.codes[:, 0]
    known = axis.known[:, 0]
    kinds: list[tuple[Bools, Literal["low", "high"] | None]]
    if axis.variable.options:
        kinds = [(codes == place, None) for place in axis.places]
    else:
        # By each player's mean, since a style is measured anew in every pair.
        totals, counts = (np.bincount(sample.players, w) for w in (codes * known, known))
        means = (totals / counts.clip(1))[sample.players]
        values, ties = np.unique(means[known], return_counts=True)
        lower = means <= values[np.abs(ties.cumsum() / known.sum() - 0.499).argmin()]
        kinds = [(known & lower, "low"), (known & ~lower, "high")]
    types = []
    for rows, side in kinds:
        players = len(np.unique(sample.players[rows]))
        if players >= LEAST_PLAYERS_OF_A_TYPE:
            value = axis.value(int(np.median(codes[rows])))
            types.append((PlayerType(axis.name, value, side, players), rows))
    return types


def _moments(sample: Sample, evidence: Evidence, rows: Bools | None) -> tuple[Floats, Floats]:
    if rows is None:
        return evidence.scores, evidence.information
    fixed = held_columns(sample, evidence.axis, evidence.held)
    columns = adjust(sample, fixed, sample.columns(evidence.axis))
    columns = (columns - columns[rows].mean(axis=0)) * rows[:, None]
    weighed = sample.noise.weigh(columns)
    return weighed.T @ adjust(sample, fixed, evidence.rest.residuals), weighed.T @ columns


def _draw(scores: Floats, information: Floats, axis: Axis, rng: np.random.Generator) -> Floats:
    """(draws, shapes) One shape of any size, plus some of every other."""
    prior = axis.prior
    root = np.sqrt(0.5 * prior + 0.5 / len(prior))
    strengths, directions = np.linalg.eigh(information * np.outer(root, root))
    parts, evidence = [], []
    for size, chance in (ROUGHNESS if axis.rough else {OTHER_SHAPES: 1.0}).items():
        growth = 1 + size**2 * strengths.clip(0)
        factor = size * root[:, None] * directions / np.sqrt(growth)
        covariance = factor @ factor.T
        left = scores - information @ covariance @ scores
        precision = (information - information @ covariance @ information).diagonal().clip(0)
        precision = precision + 1 / MAIN_SHAPE**2
        parts.append((factor, covariance, left / precision, precision**-0.5))
        of_others = scores @ covariance @ scores - np.log(growth).sum()
        of_main = left**2 / precision - np.log(precision)
        evidence.append(np.log(chance * prior + 1e-300) + (of_others + of_main) / 2)
    counts = rng.multinomial(DRAWS, softmax(np.concatenate(evidence))).reshape(len(parts), -1)

    draws = []
    for (factor, covariance, means, deviations), count in zip(parts, counts, strict=True):
        chosen = np.repeat(np.arange(len(prior)), count)
        main = np.zeros((len(chosen), len(prior)))
        main[np.arange(len(chosen)), chosen] = rng.normal(means[chosen], deviations[chosen])
        others = (scores - main @ information) @ covariance
        draws.append(main + others + rng.standard_normal(main.shape) @ factor.T)
    return np.vstack(draws)


def _extremes(mean: Floats, axis: Axis) -> list[int]:
    """Where the curve is lowest and highest. An end stands for a plateau that reaches it."""
    extremes = [int(mean.argmin()), int(mean.argmax())]
    if axis.unordered:
        return extremes
    span = mean[extremes[1]] - mean[extremes[0]]
    for which, place in enumerate(extremes):
        end = min((0, len(mean) - 1), key=lambda end: abs(mean[end] - mean[place]))
        if abs(mean[end] - mean[place]) < 0.12 * span:
            extremes[which] = end
    return extremes


def _shape(curves: Floats, worst: int, best: int, axis: Axis) -> Shape:
    if axis.unordered:
        return "choices"
    margin = 0.25 * np.mean(curves[:, best] - curves[:, worst])

    def clear(gaps: Floats) -> bool:
        # Levels are estimated nearly apart, so a rarely played end may turn by chance.
        sure = not axis.rough or np.mean(gaps > 0, axis=0).min() >= 0.95
        return bool(sure and gaps.mean(axis=0).min() > margin)

    ends = curves[:, [0, -1]]
    if clear(curves[:, [best]] - ends):
        return "peak"
    if clear(ends - curves[:, [worst]]):
        return "dip"
    return "rises" if best > worst else "falls"


def _observed(sample: Sample, axis: Axis, rows: Bools | None) -> tuple[Observed, ...]:
    """Plain means at each level, or in bins of about equal size."""
    answers = sample.response.measured[sample.response.bins][:, None]
    used = axis.known
    if rows is not None:
        used &= rows[:, None]
    if sample.response.measure.kind == "wins":
        # Only a comparison of two different settings says anything about either.
        used &= (sample.signs[:, 1:] < 0) & (axis.codes[:, :1] != axis.codes[:, 1:])
        answers = np.hstack([answers, 1 - answers])
    codes = axis.codes[used]
    counts = np.bincount(codes, minlength=len(axis.grid))
    totals = np.bincount(codes, np.broadcast_to(answers, used.shape)[used], len(axis.grid))
    bins: Ints = np.arange(len(counts))
    if not axis.variable.options and np.count_nonzero(counts) > 10:
        bins = ((counts.cumsum() - counts / 2) * OBSERVED_BINS // counts.sum()).astype(np.int64)
    places = np.arange(len(counts)) * counts
    sums = zip(*(np.bincount(bins, values) for values in (places, totals, counts)), strict=True)
    return tuple(
        Observed(axis.value(round(place / count)), float(total / count), int(count))
        for place, total, count in sums
        if count
    )
