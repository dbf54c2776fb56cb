"""Recursive elimination, whatever the learner: its steps, repeats, averaged ranks and curve."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from whyfun.arrays import Bools, Floats, Ints
from whyfun.selection.resampling import bootstrap_counts


@dataclass(frozen=True, eq=False)
class Table:
    """Training rows."""

    values: Floats
    """(rows, features) Without gaps."""
    unordered: Bools
    """(features,) Whether each feature's codes are mere names."""
    labels: Ints
    """(rows,) Classes, counted from 0."""
    groups: Ints


class Eliminator(Protocol):
    """A learner, bound to its training rows, that can rank features and try subsets of them."""

    batch: ClassVar[int]
    """How many passes are worth running in one call."""

    @property
    def table(self) -> Table: ...

    def eliminate(self, counts: Ints, sizes: Ints, seeds: Ints) -> Ints:
        """(passes, features) The features of each pass, best first.

        A pass counts each row as often as its line of `counts` says, and refits at each of `sizes`.
        """

    def held_out(self, ranking: Ints, sizes: Ints, folds: Ints, seed: int) -> Ints:
        """(sizes, rows) Each row's class, as the other folds predict it from `ranking[:size]`."""


def subset_sizes(features: int, step: float) -> Ints:
    """The falling sizes through which elimination passes, down to 1.

    `step` is the number of features to drop at once or, below 1, the share of those that remain.

    >>> subset_sizes(10, 0.4).tolist()
    [10, 6, 4, 3, 2, 1]
    """
    sizes = [features]
    while sizes[-1] > 1:
        sizes.append(max(1, sizes[-1] - max(1, int(step if step >= 1 else step * sizes[-1]))))
    return np.array(sizes)


def eliminate_by(importances: Callable[[Bools], Floats], sizes: Ints, seeds: Ints) -> Ints:
    """(passes, features) Run one pass for each seed, side by side; best feature first.

    `importances` refits on the features that are alive in each pass and weighs them; both its
    arrays are (passes, features). The seeds break ties, so that column order never does.
    """
    features = int(sizes[0])
    orders = np.array([np.random.default_rng(seed).permutation(features) for seed in seeds])
    passes = np.arange(len(seeds))[:, None]
    for size in sizes[:-1]:
        survivors = orders[:, :size]
        alive = np.zeros(orders.shape, dtype=bool)
        alive[passes, survivors] = True
        weights = importances(alive)[passes, survivors]
        orders[:, :size] = survivors[passes, np.argsort(-weights, axis=1, kind="stable")]
    return orders


Batch = tuple[Eliminator, Ints, Ints, Ints]


def plan_passes(
    eliminator: Eliminator, sizes: Ints, repeats: int, bootstrap: bool, rng: np.random.Generator
) -> list[Batch]:
    """The arguments of the calls to `run_passes` that make up `repeats` passes."""
    table = eliminator.table
    if bootstrap:
        counts = bootstrap_counts(table.labels, table.groups, repeats, rng)
    else:
        counts = np.broadcast_to(1, (repeats, len(table.labels)))
    seeds = rng.integers(2**31, size=repeats)
    batches = [slice(at, at + eliminator.batch) for at in range(0, repeats, eliminator.batch)]
    return [(eliminator, counts[batch], sizes, seeds[batch]) for batch in batches]


def run_passes(eliminator: Eliminator, counts: Ints, sizes: Ints, seeds: Ints) -> Ints:
    """`eliminator.eliminate`, as a function that can be sent to a worker."""
    return eliminator.eliminate(counts, sizes, seeds)


def average_ranking(batches: list[Ints]) -> Ints:
    """The features by their mean rank over all passes, best first; the first pass settles ties."""
    ranks = np.argsort(np.concatenate(batches), axis=1)
    return np.lexsort((ranks[0], ranks.sum(axis=0)))


def fold_scores(
    metric: Callable[[Bools, Bools, Floats], Floats], truth: Bools, predicted: Bools, folds: Ints
) -> Floats:
    """(..., folds) A metric of `predicted` (..., rows) within each fold."""
    return metric(truth, predicted, np.eye(folds.max() + 1)[folds])


def first_peak(scores: Floats) -> int:
    """The place of the first score that is the highest, rounding error aside."""
    return int(np.argmax(scores >= scores.max() - 1e-9))
