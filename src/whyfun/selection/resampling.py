"""Folds, splits, bootstraps and subsamples, in all of which a group's rows stay together."""

import numpy as np

from whyfun.arrays import Bools, Floats, Ints, renumber

# The thesis rounds each stratum's quarter down, which left it 11 of 49 players to test on.
LEAST_TEST_SHARE = 11 / 49


def group_folds(
    answers: Floats | Ints | Bools, groups: Ints, folds: int, rng: np.random.Generator
) -> Ints:
    """(rows,) Each row's fold, counted from 0.

    Groups are dealt out in order of their mean answer, so that every fold gets its share of
    low and high ones. With fewer groups than `folds`, each group is a fold.
    """
    groups = renumber(groups)
    means = np.bincount(groups, answers) / np.bincount(groups)
    dealt = np.lexsort((rng.random(len(means)), means))
    return np.asarray(np.argsort(dealt)[groups] % folds)


def rarest_class_groups(labels: Ints | Bools, groups: Ints, classes: int = 2) -> int:
    """The fewest groups that any class spans, which is the most folds that can each have all."""
    return min(len(np.unique(groups[labels == label])) for label in range(classes))


def hold_out_quarter(strata: Ints, groups: Ints, rng: np.random.Generator) -> Bools:
    """(rows,) A test set: a quarter of each stratum's groups. A group's first row sets its stratum.

    Quarters are rounded down, and then topped up if many small strata leave too few.
    """
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    strata = renumber(strata[first_rows])
    shuffled = rng.permutation(len(strata))
    depth = (_places_within(strata, shuffled) + 1) / np.bincount(strata)[strata]
    count = max(int(np.sum(depth <= 0.25)), round(LEAST_TEST_SHARE * len(strata)))
    return np.isin(groups, np.lexsort((shuffled, depth))[:count])


def bootstrap_counts(
    labels: Ints | Bools, groups: Ints, samples: int, rng: np.random.Generator
) -> Ints:
    """(samples, rows) How often each stratified bootstrap draws each row.

    Groups are drawn whole, among those that have the same lowest and highest label.
    """
    groups = renumber(groups)
    lowest, highest = np.full(groups.max() + 1, labels.max(), int), np.zeros(groups.max() + 1, int)
    np.minimum.at(lowest, groups, labels)
    np.maximum.at(highest, groups, labels)
    strata = lowest * (highest.max() + 1) + highest
    counts = np.zeros((samples, len(strata)), dtype=np.int64)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        chances = np.full(len(members), 1 / len(members))
        counts[:, members] = rng.multinomial(len(members), chances, size=samples)
    return np.ascontiguousarray(counts[:, groups])


def subsample(
    groups: Ints,
    most: int,
    rng: np.random.Generator,
    strata: Ints | Bools | None = None,
    least: int = 0,
) -> Ints:
    """The places, in order, of at most `most` rows from randomly chosen groups.

    Groups are taken whole, unless they are so large that fewer than 40 would fit: then each gives
    a random part of its rows. Each of the `strata` keeps `least` rows, or all that it has, so that
    a rare answer is not lost.
    """
    if len(groups) <= most:
        return np.arange(len(groups))
    groups = renumber(groups)
    rounds = _places_within(groups, rng.permutation(len(groups))) // max(1, most // 40)
    turns = rounds * len(groups) + rng.permutation(groups.max() + 1)[groups]
    if strata is not None:
        turns[_places_within(renumber(strata), turns) < least] = -1
    return np.sort(np.argsort(turns, kind="stable")[:most])


def _places_within(classes: Ints, keys: Ints) -> Ints:
    """Each item's place, from 0, among those of its class when they are sorted by `keys`."""
    sizes = np.bincount(classes)
    places = np.empty_like(classes)
    places[np.lexsort((keys, classes))] = np.arange(len(classes))
    return np.asarray(places - (np.cumsum(sizes) - sizes)[classes])
