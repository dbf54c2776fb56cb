"""Find a node's best split, scoring sixteen cuts of a feature at a time."""

from typing import NamedTuple

import numpy as np

from whyfun.learners.forest.chance import advance, below, deal
from whyfun.learners.forest.columns import MOST_CHOICES
from whyfun.learners.forest.lanes import (
    WIDTH,
    Lanes,
    as_floats,
    float_bits,
    gather,
    in_lane,
    lane_numbers,
    largest,
    load,
    spread,
    where,
)
from whyfun.learners.forest.machine import Pointer, at, choose, following, part
from whyfun.learners.forest.nodes import NODE
from whyfun.learners.forest.sample import Sample

EXACT_ROWS = 64
"""Up to this many rows in a node, the value of each is tried as a threshold."""
GRID = 2 * WIDTH
"""Evenly spaced thresholds tried for each candidate in a larger node, before closing in."""
LISTED_CHOICES = 5
"""Up to this many choices, every way to part them has a lane."""


class Growth(NamedTuple):
    """Room to grow one tree.

    A node is a stretch of `rows`, made of one run for each class in it. `rows` has two halves,
    and a split writes its children to the same stretch of the other half.
    """

    draws: Pointer
    weights: Pointer
    """How often the bag holds each row."""
    rows: Pointer
    run_ends: Pointer
    """At the place where a run starts, the place where it ends."""
    run_weights: Pointer
    pending: Pointer
    """A stack of (node, start, end) still to be split."""
    deck: Pointer
    """The features in play, shuffled as candidates are drawn."""
    nodes: Pointer
    tallies: Pointer
    """Three numbers for each choice of an unordered feature."""
    half: int


def room_to_grow(sample: Sample) -> Growth:
    # Lanes read up to WIDTH places past a node's end, and must find real rows there.
    half = sample.train_count + WIDTH
    return Growth(
        draws=np.zeros(sample.group_count, dtype=np.int32),
        weights=np.empty(sample.train_count, dtype=np.int32),
        rows=np.zeros(2 * half, dtype=np.int32),
        run_ends=np.empty(2 * half, dtype=np.int64),
        run_weights=np.empty(2 * half, dtype=np.int32),
        pending=np.empty(3 * half, dtype=np.int64),
        deck=np.empty(sample.feature_count, dtype=np.int64),
        nodes=np.empty(NODE * sample.train_count, dtype=np.int32),
        tallies=np.zeros(3 * MOST_CHOICES, dtype=np.int32),
        half=half,
    )


@part
def best_split(
    sample: Sample, growth: Growth, start: int, end: int, size: int, tries: int, state: int
) -> tuple[int, int]:
    """The best (feature, cut) among `tries` of the first `size` features, or (-1, 0) for none.

    A cut is a bit set of choices, or the highest code that goes left. Candidates come in random
    order and the first wins a tie.
    """
    best_score, best_feature, best_cut, best_gap = 0, -1, 0, 1
    tried = 0
    while tried < tries:
        state = advance(state)
        feature = deal(growth.deck, tried, size, state)
        tried = following(tried)

        column = at(sample.codes, feature * sample.stride)
        levels, by_subset = sample.levels[feature], sample.by_subset[feature] != 0
        by_row = levels > WIDTH + 1 and end - start <= EXACT_ROWS and not by_subset
        first, last, gap, near_ends = 0, levels - 1, 1, False
        if by_row:
            first, last = start, end
        elif by_subset:
            if levels > LISTED_CHOICES:
                last = levels
                pivot = growth.rows[start + below(advance(~state), end - start)]
                _tally_shares(sample, growth, column, levels, start, end, sample.labels[pivot])
        elif levels > WIDTH + 1:
            first, last = _extremes(growth, column, start, end)
            gap = (last - first + GRID - 1) // GRID
            near_ends = True
        while first < last:
            step = WIDTH * gap
            if near_ends:
                # The grid comes next, and starts half a gap in.
                cuts, step, near_ends = _near_ends(first, last, end - start), gap >> 1, False
            elif by_row:
                cuts = gather(column, at(growth.rows, first))
            elif by_subset and levels > LISTED_CHOICES:
                cuts = _subsets_by_share(growth, levels, first)
            else:
                cuts = lane_numbers() * gap + first
            score, cut = _best_cut(growth, column, start, end, cuts, by_subset, state)
            better = score > best_score
            best_score = choose(better, score, best_score)
            best_feature = choose(better, feature, best_feature)
            best_cut = choose(better, cut, best_cut)
            best_gap = choose(better, gap, best_gap)
            first += step

    while best_gap > 1:
        best_gap = (best_gap + WIDTH // 2 - 1) // (WIDTH // 2)
        cuts = (lane_numbers() - WIDTH // 2) * best_gap + best_cut
        column = at(sample.codes, best_feature * sample.stride)
        by_subset = sample.by_subset[best_feature] != 0
        _, best_cut = _best_cut(growth, column, start, end, cuts, by_subset, state)
    return best_feature, best_cut


@part
def _best_cut(
    growth: Growth, column: Pointer, start: int, end: int, cuts: Lanes, by_subset: bool, state: int
) -> tuple[int, int]:
    """The (score, cut) that lowers Gini impurity most. A cut with an empty side scores 0."""
    left = right = left_squares = right_squares = spread(0.0)
    place = start
    while place < end:
        run_end, run_weight = growth.run_ends[place], growth.run_weights[place]
        weight = spread(0)
        if by_subset:
            while place < run_end:
                row = growth.rows[place]
                weight += where(cuts & 1 << column[row] != 0, growth.weights[row], 0)
                place = following(place)
        else:
            while place < run_end:
                row = growth.rows[place]
                weight += where(cuts >= column[row], growth.weights[row], 0)
                place = following(place)
        on_left, on_right = as_floats(weight), as_floats(spread(run_weight) - weight)
        left += on_left
        right += on_right
        left_squares += on_left * on_left
        right_squares += on_right * on_right
    scores = (left_squares * right + right_squares * left) / (left * right + 1e-9)
    # Each score's last bits give way to its lane's number, shuffled so that ties fall at random.
    shuffle = state >> 28 & WIDTH - 1
    best = largest(float_bits(scores) & -WIDTH | lane_numbers() ^ shuffle)
    return best & -WIDTH, in_lane(cuts, best & WIDTH - 1 ^ shuffle)


@part
def _extremes(growth: Growth, column: Pointer, start: int, end: int) -> tuple[int, int]:
    lowest, highest = 2**31, 0
    while start < end:
        code = column[growth.rows[start]]
        lowest = choose(code < lowest, code, lowest)
        highest = choose(code > highest, code, highest)
        start = following(start)
    return lowest, highest


@part
def _near_ends(lowest: int, highest: int, rows: int) -> Lanes:
    """Cuts about 1, 2, 4, ..., 128 rows from either end, which an even grid would miss.

    A useless feature's best cut is often there. It then peels off a few rows and leaves the rest
    together for a useful feature, so a forest without these cuts is less accurate.
    """
    inward = ((spread(128) >> (lane_numbers() & 7)) - 1) * max((highest - lowest) // rows, 1)
    return where(lane_numbers() > 7, spread(highest - 1) - inward, inward + lowest)


@part
def _tally_shares(
    sample: Sample, growth: Growth, column: Pointer, levels: int, start: int, end: int, label: int
) -> None:
    """Put one class's share of each choice, in 2**-24ths, at the head of `tallies`."""
    shares = growth.tallies
    hits, totals = at(shares, MOST_CHOICES), at(shares, 2 * MOST_CHOICES)
    all_hits = all_total = 0
    while start < end:
        row = growth.rows[start]
        hit = choose(sample.labels[row] == label, growth.weights[row], 0)
        hits[column[row]] += hit
        totals[column[row]] += growth.weights[row]
        all_hits += hit
        all_total += growth.weights[row]
        start = following(start)
    choice = 0
    while choice < levels:
        # A choice that the node lacks is taken to be like the node as a whole.
        absent = totals[choice] == 0
        share = choose(absent, all_hits, hits[choice]) / choose(absent, all_total, totals[choice])
        shares[choice] = int(share * 2**24)
        hits[choice] = totals[choice] = 0
        choice = following(choice)


@part
def _subsets_by_share(growth: Growth, levels: int, first: int) -> Lanes:
    """For each choice from `first` on, the set of choices whose share is no larger.

    With two classes the best of all subsets is one of these (Breiman and others, 1984).
    """
    limits, subsets = load(growth.tallies, first), spread(0)
    choice = 0
    while choice < levels:
        subsets += where(limits >= growth.tallies[choice], 1 << choice, 0)
        choice = following(choice)
    return subsets
