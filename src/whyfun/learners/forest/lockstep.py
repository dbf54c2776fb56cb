"""Grow sixteen trees side by side, for two classes and few rows.

A small tree grown alone spends its time on branches that the CPU guesses wrong. Here each lane
holds a tree, a node is a bit set of rows, and a step splits the next node of every tree.
"""

from typing import NamedTuple

import numpy as np

from whyfun.kernels import kernel
from whyfun.learners.forest.bags import Outside, draw_groups, pair_off, room_outside
from whyfun.learners.forest.chance import advance, scramble
from whyfun.learners.forest.lanes import WIDTH, Lanes, bit_set, lane_numbers, load, spread, store
from whyfun.learners.forest.lockstep_losses import Trials, add_losses, room_for_trials
from whyfun.learners.forest.lockstep_splits import (
    Search,
    best_splits,
    copy_first_deck,
    room_to_search,
    weigh_nodes,
)
from whyfun.learners.forest.machine import (
    Pointer,
    at,
    choose,
    following,
    lowest_bit,
    part,
    pointers,
)
from whyfun.learners.forest.nodes import LEFT, NODE, SUBSET, THRESHOLD, halfway, set_leaf, set_split
from whyfun.learners.forest.sample import Sample
from whyfun.learners.forest.sweep import Sweep, finish_tree, sort_ranking, start_forest

MOST_ROWS = 32 * WIDTH
"""The bits in one set."""
STARTS = 2
"""The most trees that start in one step. Roots matter most, so few should share candidates."""


class Grove(NamedTuple):
    """Room for a tree in each lane. Nodes are split in the order of their numbers."""

    draws: Pointer
    """(WIDTH, groups)"""
    nodes: Pointer
    """(WIDTH, rows, NODE)"""
    sets: Pointer
    """(rows + 1, WIDTH) sets: the rows of the bag that reach each lane's nodes."""
    class_1: Pointer
    """The set of rows in class 1."""
    going_right: Pointer
    """(WIDTH,) sets: all the rows that would go right at each lane's current node."""
    turns: Pointer
    """(WIDTH, words, rows) The same for each earlier node, a word at a time."""
    places: Pointer
    """(WIDTH,) Where the set of each lane's current node is."""
    done: Pointer
    """(WIDTH,) How many of a lane's nodes are split."""
    counts: Pointer
    """(WIDTH,) How many it has. A lane is idle when all are done."""
    words: int


def suits(sample: Sample) -> bool:
    return sample.class_count == 2 and sample.train_count <= MOST_ROWS


def run(sample: Sample, sweep: Sweep) -> None:
    """Grow the sweep's forests, and fill in what they yield."""
    rows, words = sample.train_count, -(-sample.train_count // 32)
    in_class_1 = np.arange(MOST_ROWS) >= sample.class_starts[1]
    grove = Grove(
        draws=np.empty(WIDTH * sample.group_count, dtype=np.int32),
        nodes=np.empty(WIDTH * rows * NODE, dtype=np.int32),
        sets=np.empty((rows + 1) * WIDTH * WIDTH, dtype=np.int32),
        class_1=np.packbits(in_class_1, bitorder="little").view(np.int32),
        going_right=np.zeros(WIDTH * WIDTH, dtype=np.int32),
        turns=np.empty(WIDTH * (words * rows + 1), dtype=np.int32),
        places=np.zeros(WIDTH, dtype=np.int32),
        done=np.zeros(WIDTH, dtype=np.int32),
        counts=np.zeros(WIDTH, dtype=np.int32),
        words=words,
    )
    search, trials = room_to_search(sample), room_for_trials(sample)
    _run(sample, sweep, grove, search, trials, room_outside(sample))


@kernel()
def _run(
    sample: Sample, sweep: Sweep, grove: Grove, search: Search, trials: Trials, outside: Outside
) -> None:
    sample, sweep, grove = pointers(sample), pointers(sweep), pointers(grove)
    search, trials, outside = pointers(search), pointers(trials), pointers(outside)
    state, rows = scramble(sweep.seed), sample.train_count
    for forest in range(sweep.forests):
        size, tries = start_forest(sweep, forest, search.decks)
        copy_first_deck(search, size)
        started = finished = busy = 0
        while finished < sweep.trees:
            last = min(started + STARTS, sweep.trees)
            while started < last and busy != 2**WIDTH - 1:
                lane, state = lowest_bit(~busy), advance(state)
                _plant(sample, grove, search, lane, scramble(state))
                busy |= 1 << lane
                started += 1

            state = advance(state)
            total = weigh_nodes(sample, search, grove.sets, grove.places)
            best_splits(sample, search, total, size, tries, scramble(state))
            _split_nodes(sample, grove, search, busy, scramble(~state))

            grown = busy & bit_set(load(grove.done, 0) == load(grove.counts, 0))
            busy ^= grown
            while grown:
                lane, state = lowest_bit(grown), advance(state)
                nodes, count = at(grove.nodes, lane * rows * NODE), grove.counts[lane]
                finish_tree(sample, sweep, forest, finished, nodes, count * NODE)
                if not sample.test_count:
                    draws = at(grove.draws, lane * sample.group_count)
                    out, weight = pair_off(sample, draws, outside, scramble(state))
                    turns = at(grove.turns, lane * grove.words * rows)
                    add_losses(sample, sweep, trials, outside, out, weight, nodes, count, turns)
                grown &= grown - 1
                finished += 1
        if not sample.test_count:
            sort_ranking(sweep, size, scramble(state + 1))


@part
def _plant(sample: Sample, grove: Grove, search: Search, lane: int, state: int) -> None:
    """Draw a bag, and make it the root of a new tree."""
    draws, root = at(grove.draws, lane * sample.group_count), lane * WIDTH
    draw_groups(draws, sample.group_count, state)
    store(grove.sets, root, spread(0))
    for first in range(0, sample.train_count, 32):
        row, last, word = first, min(first + 32, sample.train_count), 0
        while row < last:
            weight = draws[sample.groups[row]] * sample.copies[row]
            search.bags[row * WIDTH + lane] = weight
            word |= (weight > 0) << (row & 31)
            row = following(row)
        grove.sets[root + (first >> 5)] = word
    grove.places[lane], grove.done[lane], grove.counts[lane] = root, 0, 1


@part
def _split_nodes(sample: Sample, grove: Grove, search: Search, busy: int, coins: int) -> None:
    """Apply the best split in each busy lane, and move the lane on to its next node."""
    rows = sample.train_count
    splitting = busy & bit_set(load(search.features, 0) >= 0)
    lanes = busy ^ splitting
    while lanes:
        lane = lowest_bit(lanes)
        lead = search.leads[lane] + (coins >> lane & 1)
        set_leaf(at(grove.nodes, (lane * rows + grove.done[lane]) * NODE), int(lead > 0))
        lanes &= lanes - 1
    lanes = splitting
    while lanes:
        lane = lowest_bit(lanes)
        feature, number = search.features[lane], grove.done[lane]
        node = at(grove.nodes, (lane * rows + number) * NODE)
        cut, by_subset = search.cuts[lane], sample.by_subset[feature] != 0
        if not by_subset:
            cut = halfway(sample, feature, cut, search.cuts[WIDTH + lane])
        set_split(node, feature, cut, by_subset)
        column = at(sample.codes, feature * sample.stride)
        threshold, subset = spread(node[THRESHOLD]), spread(node[SUBSET])
        word = 0
        while word < grove.words:
            turns = _going_right(load(column, 32 * word), threshold, subset)
            turns |= _going_right(load(column, 32 * word + WIDTH), threshold, subset) << WIDTH
            grove.going_right[lane * WIDTH + word] = turns
            grove.turns[(lane * grove.words + word) * rows + number] = turns
            word = following(word)
        lanes &= lanes - 1
    # A second loop, since a set that was just written a word at a time is slow to read whole.
    lanes, class_1 = splitting, load(grove.class_1, 0)
    while lanes:
        lane = lowest_bit(lanes)
        node = at(grove.nodes, (lane * rows + grove.done[lane]) * NODE)
        inside, count = load(grove.sets, grove.places[lane]), grove.counts[lane]
        right = inside & load(grove.going_right, lane * WIDTH)
        for side in range(2):
            child = right if side else inside ^ right
            has_1 = bit_set(child & class_1 != 0) != 0
            mixed = has_1 & (bit_set(child & class_1 != child) != 0)
            node[LEFT + side] = choose(mixed, count * NODE, -1 - has_1)
            store(grove.sets, (count * WIDTH + lane) * WIDTH, child)
            count += mixed
        grove.counts[lane] = count
        lanes &= lanes - 1
    done = load(grove.done, 0) + (spread(busy) >> lane_numbers() & 1)
    store(grove.done, 0, done)
    store(grove.places, 0, (done * WIDTH + lane_numbers()) * WIDTH)


@part
def _going_right(codes: Lanes, threshold: Lanes, subset: Lanes) -> int:
    """`goes_right` for WIDTH rows, as a bit set."""
    return bit_set((codes > threshold) | (subset >> (codes & 31) & 1 != 0))  # type: ignore[no-any-return]
