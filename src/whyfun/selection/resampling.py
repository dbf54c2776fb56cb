"""Folds, splits, bootstraps and subsamples, in all of which a group's rows stay together."""

import numpy as np

from whyfun.arrays import Bools, Floats, Ints

# The thesis rounds each stratum's quarter down, which left it 11 of 49 players to test on.
LEAST_TEST_SHARE = 11 / 49


def renumber(groups: Ints) -> Ints:
    """The same groups, counted from 0 without gaps."""
    return np.unique(groups, return_inverse=True)[1]


def group_folds(
    answers: Floats | Bools, groups: Ints, folds: int, rng: np.random.Generator
) -> Ints:
    """(rows,) Each row's fold, counted from 0.

    Groups are dealt out in order of their mean answer, so that every fold gets its share of
    low and high ones. With fewer groups than `folds`, each group is a fold.
    """
    groups = renumber(groups)
    means = _group_means(answers, groups)
    dealt = np.lexsort((rng.random(len(means)), means))
    return np.asarray(np.argsort(dealt)[groups] % folds)


def rarer_class_groups(labels: Bools, groups: Ints) -> int:
    """How many groups hold the class that fewer hold: the most folds that can each have both."""
    return min(len(np.unique(groups[labels])), len(np.unique(groups[~labels])))


def hold_out_quarter(strata: Ints, groups: Ints, rng: np.random.Generator) -> Bools:
    """(rows,) A test set: a quarter of each stratum's groups. A group's first row sets its stratum.

    Quarters are rounded down, and then topped up if many small strata leave too few.
    """
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    strata = renumber(strata[first_rows])
    sizes = np.bincount(strata)
    shuffled = rng.permutation(len(strata))
    places = np.argsort(np.lexsort((shuffled, strata))) - (np.cumsum(sizes) - sizes)[strata]
    depth = (places + 1) / sizes[strata]
    count = max(int(np.sum(depth <= 0.25)), round(LEAST_TEST_SHARE * len(strata)))
    return np.isin(groups, np.lexsort((shuffled, depth))[:count])


def bootstrap_counts(labels: Bools, groups: Ints, samples: int, rng: np.random.Generator) -> Ints:
    """(samples, rows) How often each stratified bootstrap draws each row.

    The strata are the groups with only one class, only the other, and both.
    """
    groups = renumber(groups)
    means = _group_means(labels, groups)
    strata = np.ceil(means) + np.floor(means)
    counts = np.zeros((samples, len(means)), dtype=np.int64)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        chances = np.full(len(members), 1 / len(members))
        counts[:, members] = rng.multinomial(len(members), chances, size=samples)
    return np.ascontiguousarray(counts[:, groups])


def subsample(
    groups: Ints, most: int, rng: np.random.Generator, first: Bools | None = None
) -> Ints:
    """The places, in order, of at most `most` rows from randomly chosen groups.

    Groups are taken whole unless they are so large that fewer than 40 would fit; then each gives
    a random part of its rows. Rows marked `first` are taken before all others.
    """
    if len(groups) <= most:
        return np.arange(len(groups))
    groups = renumber(groups)
    sizes = np.bincount(groups)
    places = np.argsort(np.lexsort((rng.random(len(groups)), groups)))
    rounds = (places - (np.cumsum(sizes) - sizes)[groups]) // max(1, most // 40)
    later = np.zeros(len(groups), dtype=bool) if first is None else ~first
    return np.sort(np.lexsort((rng.permutation(len(sizes))[groups], rounds, later))[:most])


def _group_means(answers: Floats | Bools, groups: Ints) -> Floats:
    return np.asarray(np.bincount(groups, answers) / np.bincount(groups))
