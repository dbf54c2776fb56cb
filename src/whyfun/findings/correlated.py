"""Features that move together, found without looking at any answer."""

from dataclasses import dataclass

import numpy as np

from whyfun.arrays import Floats, Ints
from whyfun.findings.sample import Sample
from whyfun.findings.units import effective_count

TOGETHER = 0.45


@dataclass(frozen=True)
class Correlations:
    strength: Floats
    """(axes, axes) The largest correlation between two axes' leading shapes."""
    counts: Ints
    """(axes,) How many independent values each axis has."""
    groups: tuple[tuple[int, ...], ...]
    """Every axis that gets a test, alone or with those that it moves with."""


def correlate(sample: Sample) -> Correlations:
    """Group the features of each role by average linkage, while they correlate beyond chance."""
    gram = sample.row_leads.T @ sample.row_leads
    sizes = np.sqrt(gram.diagonal()) + 1e-9
    starts = sample.lead_starts[:-1]
    leads = np.abs(gram) / np.outer(sizes, sizes)
    strength = np.maximum.reduceat(np.maximum.reduceat(leads, starts), starts, axis=1)
    counts = np.array([effective_count(sample, axis) for axis in range(len(sample.axes))])

    tested = [n for n, a in enumerate(sample.axes) if a.acts or a.variable.role == "trait"]
    roles = np.array([sample.axes[axis].variable.role for axis in tested])
    chance = _beyond_chance(sample)[tested]
    needed = np.maximum(chance / np.sqrt(counts[tested]), TOGETHER).clip(max=0.9)
    excess = strength[np.ix_(tested, tested)] - np.maximum.outer(needed, needed)
    excess[(roles[:, None] != roles) | np.eye(len(tested), dtype=bool)] = -np.inf

    groups = {place: [axis] for place, axis in enumerate(tested)}
    while excess.max(initial=0) > 0:
        first, second = divmod(int(excess.argmax()), len(excess))
        weights = len(groups[first]), len(groups[second])
        excess[first] = excess[:, first] = np.average(excess[[first, second]], 0, weights)
        excess[second] = excess[:, second] = -np.inf
        groups[first] += groups.pop(second)
    return Correlations(strength, counts, tuple(tuple(sorted(group)) for group in groups.values()))


def _beyond_chance(sample: Sample) -> Floats:
    """The z-score at which each axis's correlations count. A drawn one should have none."""
    return np.where(sample.drawn, 4.5, 2.8)


def adjusters(
    sample: Sample, found: Correlations, axis: int, allowed: Floats, mates: tuple[int, ...]
) -> list[int]:
    """The axes to hold fixed in a test: those that predict the feature, or the answer.

    `allowed` is each axis's chance of being in the model, and NaN for those that must not be
    held fixed. Choosing on both counts keeps a test valid where either choice misses one.
    """
    counts = np.minimum(found.counts, found.counts[axis])
    beyond_chance = found.strength[axis] * np.sqrt(counts) > _beyond_chance(sample)[axis]
    drawn = sample.drawn
    chosen = (beyond_chance | ((allowed > 0.5) & ~drawn & ~drawn[axis])) & ~np.isnan(allowed)
    others = [int(n) for n in np.argsort(-found.strength[axis], kind="stable") if chosen[n]]
    # Past a third of the evidence, adjusting would leave too little to test with.
    others = [other for other in others if other not in mates]
    room = np.cumsum([sample.axes[other].leads for other in others]) <= found.counts[axis] / 3
    return [*mates, *(other for other, fits in zip(others, room, strict=True) if fits)]
