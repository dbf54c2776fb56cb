"""What counts as one piece of evidence about a feature: a row, a player, a group or a variant."""

from dataclasses import dataclass

import numpy as np

from whyfun.arrays import Ints, renumber
from whyfun.findings.redraw import MOST_UNITS
from whyfun.findings.sample import Sample

LEAST_GROUPS = 12
"""Flipping fewer groups than this could never give a small enough p."""


@dataclass(frozen=True)
class Units:
    numbers: Ints
    """(rows, games) Each game's unit if `permuted`; otherwise (rows, 1)."""
    permuted: bool
    """Whether the feature is constant in a unit, and can be shuffled among them."""
    ratio: float = 0.0
    """The variance of a unit's intercept over that of a single answer."""


def units_of(sample: Sample, axis: int) -> list[Units]:
    """Each way in which the feature's rows depend on one another. It must pass under all."""
    found = []
    if sample.variants is not None and sample.axes[axis].is_parameter:
        if sample.variants.max() < MOST_UNITS:
            found.append(Units(sample.variants, True, sample.noise.variant_ratio))
        else:
            found += [_flipped(game) for game in sample.variants.T]

    groups = int(sample.groups.max()) + 1
    if sample.constant_within(axis, sample.groups):
        return [*found, _between(sample, sample.groups)]
    if groups >= LEAST_GROUPS:
        return [*found, _flipped(sample.groups)]
    if sample.constant_within(axis, sample.players):
        return [*found, _between(sample, sample.players)]
    return [*found, _flipped(np.arange(len(sample)))]


def effective_count(sample: Sample, axis: int) -> int:
    """How many independent values of the feature the sample holds."""
    if sample.variants is not None and sample.axes[axis].is_parameter:
        return int(sample.variants.max()) + 1
    for units in (sample.groups, sample.players):
        if sample.constant_within(axis, units):
            return int(units.max()) + 1
    return len(sample)


def _between(sample: Sample, numbers: Ints) -> Units:
    if sample.pairwise or numbers.max() >= MOST_UNITS:
        return _flipped(numbers)
    return Units(numbers[:, None], True, sample.noise.block_ratio)


def _flipped(numbers: Ints) -> Units:
    return Units(renumber(numbers)[:, None] % MOST_UNITS, False)
