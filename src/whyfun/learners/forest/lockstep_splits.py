"""Find the best splits of sixteen nodes at once, one a lane, for two classes.

A row's surplus is its weight times (its class − the node's mean class), scaled to stay whole. A
cut lowers Gini impurity in proportion to (the surplus on one side)² / (left × right weight).
"""

from typing import NamedTuple

import numpy as np

from whyfun.learners.forest.chance import advance, below, deal
from whyfun.learners.forest.columns import MOST_CHOICES
from whyfun.learners.forest.lanes import WIDTH, Lanes, as_floats, gather, load, spread, store, where
from whyfun.learners.forest.machine import Pointer, at, choose, following, part
from whyfun.learners.forest.sample import Sample

DECKS = 16
"""The nodes of a step share their candidates, which would add noise to importances if some
features came up more often than others. Dealing from decks evens that out, and picking among
many decks keeps a node's candidates nearly independent of its parent's."""


class Search(NamedTuple):
    """Room for one step. Each (..., WIDTH) array has a column for each lane."""

    order: Pointer
    """(features, rows + 1) The rows in ascending order of each feature."""
    ascending: Pointer
    """Their codes, with -1 before and after each feature's."""
    decks: Pointer
    """(DECKS, features)"""
    dealt: Pointer
    """(DECKS,)"""
    bags: Pointer
    """(rows, WIDTH) How often each lane's bag holds each row."""
    weights: Pointer
    """(rows, WIDTH) The same, but 0 outside the lane's node."""
    surpluses: Pointer
    """(rows, WIDTH)"""
    tallies: Pointer
    """(choices, 3, WIDTH) The weight and surplus of each choice, and their ratio."""
    features: Pointer
    """(WIDTH,) The feature of each lane's best split, or -1 for none."""
    cuts: Pointer
    """(2, WIDTH) A bit set of choices, or the codes on either side of a threshold."""
    leads: Pointer
    """(WIDTH,) The weight of class 1 less that of class 0."""


def room_to_search(sample: Sample) -> Search:
    rows = sample.train_count
    codes = sample.codes[:, :rows]
    order, ascending = np.full((2, sample.feature_count + 1, rows + 1), -1, dtype=np.int32)
    order[:-1, 1:], ascending[:-1, 1:] = codes.argsort(axis=1), np.sort(codes, axis=1)
    return Search(
        order=order,
        ascending=ascending,
        decks=np.empty(DECKS * sample.feature_count, dtype=np.int64),
        dealt=np.zeros(DECKS, dtype=np.int64),
        bags=np.zeros(rows * WIDTH, dtype=np.int32),
        weights=np.empty(rows * WIDTH, dtype=np.float32),
        surpluses=np.empty(rows * WIDTH, dtype=np.float32),
        tallies=np.zeros(MOST_CHOICES * 3 * WIDTH, dtype=np.float32),
        features=np.empty(WIDTH, dtype=np.int32),
        cuts=np.empty(2 * WIDTH, dtype=np.int32),
        leads=np.empty(WIDTH, dtype=np.float32),
    )


@part
def copy_first_deck(search: Search, size: int) -> None:
    place = size
    while place < DECKS * size:
        search.decks[place] = search.decks[place - size]
        place = following(place)
    for deck in range(DECKS):
        search.dealt[deck] = 0


@part
def weigh_nodes(sample: Sample, search: Search, sets: Pointer, places: Pointer) -> Lanes:
    """Take up the nodes whose bit sets of rows are at `sets[places]`, and return their weights."""
    total = class_0 = spread(0.0)
    word, row, boundary = spread(0), 0, sample.class_starts[1]
    while row < sample.train_count:
        if row & 31 == 0:
            word = gather(at(sets, row >> 5), places)
        weight = as_floats(where(word & 1 != 0, load(search.bags, row * WIDTH), 0))
        store(search.weights, row * WIDTH, weight)
        total += weight
        word = word >> 1
        row = following(row)
        if row == boundary:
            class_0 = total
    row, scale = 0, class_0 - total
    while row < sample.train_count:
        if row == boundary:
            scale = class_0
        store(search.surpluses, row * WIDTH, load(search.weights, row * WIDTH) * scale)
        row = following(row)
    store(search.leads, 0, total - class_0 - class_0)
    return total


@part
def best_splits(
    sample: Sample, search: Search, total: Lanes, size: int, tries: int, state: int
) -> None:
    """Try `tries` of the `size` features. They come in random order, and the first wins a tie."""
    deck = below(state, DECKS)
    dealt = choose(search.dealt[deck] + tries > size, 0, search.dealt[deck])
    search.dealt[deck] = last = dealt + tries
    best, features, cuts, across = spread(-1.0), spread(-1), spread(0), spread(0)
    while dealt < last:
        state = advance(state)
        feature = deal(at(search.decks, deck * size), dealt, size, state)
        if sample.by_subset[feature]:
            gains, found = _best_subsets(sample, search, feature, total)
            other = found
        else:
            gains, found, other = _best_thresholds(sample, search, feature, total, state >> 28 & 1)
        better = gains > best
        best, features = where(better, gains, best), where(better, feature, features)
        cuts, across = where(better, found, cuts), where(better, other, across)
        dealt = following(dealt)
    store(search.features, 0, features)
    store(search.cuts, 0, cuts)
    store(search.cuts, WIDTH, across)


@part
def _best_thresholds(
    sample: Sample, search: Search, feature: int, total: Lanes, coin: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Each lane's best gain, or -1 if it has no cut, and the codes below and above that cut."""
    # The first of equal cuts wins, so a coin decides from which end to start.
    step = choose(coin, 1, -1)
    place = feature * (sample.train_count + 1) + choose(coin, 1, sample.train_count)
    passed = surplus = spread(0.0)
    best = spread(-1.0)
    previous = before = after = spread(0)
    while search.ascending[place] >= 0:
        code, row = search.ascending[place], search.order[place] * WIDTH
        # Before a node's first row this is 0 / 0, and NaN is never better.
        gain = surplus * surplus / (passed * (total - passed))
        weight = load(search.weights, row)
        surplus += load(search.surpluses, row)
        place += step
        while search.ascending[place] == code:
            row = search.order[place] * WIDTH
            weight += load(search.weights, row)
            surplus += load(search.surpluses, row)
            place += step
        present = weight > 0
        better = present & (gain > best)
        best = where(better, gain, best)
        before, after = where(better, previous, before), where(better, code, after)
        previous = where(present, code, previous)
        passed += weight
    return (best, before, after) if coin else (best, after, before)


@part
def _best_subsets(
    sample: Sample, search: Search, feature: int, total: Lanes
) -> tuple[Lanes, Lanes]:
    """Each lane's (gain, subset), among the sets of choices with the lowest mean class.

    The best of all subsets is one of these (Breiman and others, 1984).
    """
    column, end = at(sample.codes, feature * sample.stride), sample.levels[feature] * 3 * WIDTH
    weights, surpluses = search.tallies, at(search.tallies, WIDTH)
    ratios = at(search.tallies, 2 * WIDTH)
    for choice in range(0, end, WIDTH):
        store(search.tallies, choice, spread(0.0))
    row = 0
    while row < sample.train_count:
        choice = column[row] * 3 * WIDTH
        store(weights, choice, load(weights, choice) + load(search.weights, row * WIDTH))
        store(surpluses, choice, load(surpluses, choice) + load(search.surpluses, row * WIDTH))
        row = following(row)
    for choice in range(0, end, 3 * WIDTH):
        # A choice that the node lacks is taken to be like the node as a whole.
        store(ratios, choice, load(surpluses, choice) / (load(weights, choice) + 1e-9))
    best, subsets = spread(-1.0), spread(0)
    for limit in range(0, end, 3 * WIDTH):
        weight = surplus = spread(0.0)
        subset, number = spread(0), 0
        while number < sample.levels[feature]:
            choice = number * 3 * WIDTH
            inside = load(ratios, limit) >= load(ratios, choice)
            weight += where(inside, load(weights, choice), 0)
            surplus += where(inside, load(surpluses, choice), 0)
            subset += where(inside, 1 << number, 0)
            number = following(number)
        gain = surplus * surplus / (weight * (total - weight))
        better = (total > weight) & (gain > best)
        best, subsets = where(better, gain, best), where(better, subset, subsets)
    return best, subsets
