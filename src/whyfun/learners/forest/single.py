"""Grow one tree at a time, for any number of rows and classes."""

from whyfun.kernels import kernel
from whyfun.learners.forest.bags import Outside, draw_groups, pair_off, room_outside
from whyfun.learners.forest.chance import advance, below, scramble
from whyfun.learners.forest.machine import Pointer, at, choose, following, part, pointers
from whyfun.learners.forest.nodes import (
    FEATURE,
    LEFT,
    NO_THRESHOLD,
    NODE,
    THRESHOLD,
    goes_right,
    halfway,
    set_leaf,
    set_split,
)
from whyfun.learners.forest.sample import Sample
from whyfun.learners.forest.single_losses import Walks, add_losses, room_to_walk
from whyfun.learners.forest.single_splits import Growth, best_split, room_to_grow
from whyfun.learners.forest.sweep import Sweep, finish_tree, sort_ranking, start_forest


def run(sample: Sample, sweep: Sweep) -> None:
    """Grow the sweep's forests, and fill in what they yield."""
    _run(sample, sweep, room_to_grow(sample), room_to_walk(sample), room_outside(sample))


@kernel()
def _run(sample: Sample, sweep: Sweep, growth: Growth, walks: Walks, outside: Outside) -> None:
    sample, sweep, growth = pointers(sample), pointers(sweep), pointers(growth)
    walks, outside = pointers(walks), pointers(outside)
    state = scramble(sweep.seed)
    for forest in range(sweep.forests):
        size, tries = start_forest(sweep, forest, growth.deck)
        for tree in range(sweep.trees):
            state = advance(state)
            draw_groups(growth.draws, sample.group_count, scramble(state))
            length = _grow_tree(sample, growth, size, tries, state + 1)
            finish_tree(sample, sweep, forest, tree, growth.nodes, length)
            if not sample.test_count:
                count, weight = pair_off(sample, growth.draws, outside, scramble(state + 2))
                add_losses(sample, sweep, walks, outside, count, weight, growth.nodes, size)
        if not sample.test_count:
            sort_ranking(sweep, size, scramble(state + 3))


@part
def _grow_tree(sample: Sample, growth: Growth, size: int, tries: int, state: int) -> int:
    """Grow a tree on the bag and return its length. It has at most a node for each row."""
    pending = growth.pending
    pending[0], pending[1], pending[2] = 0, 0, _lay_out_root(sample, growth)
    top, length = 3, NODE
    while top > 0:
        top -= 3
        node, start, end = at(growth.nodes, pending[top]), pending[top + 1], pending[top + 2]
        state = scramble(state)
        feature, cut = best_split(sample, growth, start, end, size, tries, state)
        if feature < 0:
            set_leaf(node, _majority(sample, growth, start, end, ~state))
            continue
        by_subset = sample.by_subset[feature] != 0
        set_split(node, feature, cut, by_subset)
        shift = choose(start < growth.half, growth.half, -growth.half)
        middle, low, high = _divide(sample, growth, node, start, end, shift)
        if not by_subset:
            node[THRESHOLD] = halfway(sample, feature, low, high)
        for side in range(2):
            first = choose(side, middle, start + shift)
            last = choose(side, end + shift, middle)
            mixed = growth.run_ends[first] != last
            node[LEFT + side] = choose(mixed, length, ~sample.labels[growth.rows[first]])
            pending[top], pending[top + 1], pending[top + 2] = length, first, last
            top += 3 * mixed
            length += NODE * mixed
    return length


@part
def _lay_out_root(sample: Sample, growth: Growth) -> int:
    """List the rows of the drawn groups, and return their number."""
    row = end = label = 0
    while label < sample.class_count:
        label = following(label)
        start, run_weight, class_end = end, 0, sample.class_starts[label]
        while row < class_end:
            weight = growth.draws[sample.groups[row]] * sample.copies[row]
            growth.weights[row] = weight
            growth.rows[end] = row
            end += weight > 0
            run_weight += weight
            row = following(row)
        growth.run_ends[start], growth.run_weights[start] = end, run_weight
    return end


@part
def _divide(
    sample: Sample, growth: Growth, node: Pointer, start: int, end: int, shift: int
) -> tuple[int, int, int]:
    """Move a node's rows `shift` places on, the left side first.

    Returns where the right side starts, and the codes on either side of a threshold.
    """
    column = at(sample.codes, node[FEATURE] * sample.stride)
    left, right = start + shift, end + shift
    highest_left, lowest_right = 0, NO_THRESHOLD
    unused = 2 * growth.half - 1
    while start < end:
        run_end, run_weight = growth.run_ends[start], growth.run_weights[start]
        left_start, right_end, right_weight = left, right, 0
        while start < run_end:
            row = growth.rows[start]
            code = column[row]
            side = goes_right(node, code)
            # Writing to both ends and keeping one is quicker than guessing which.
            growth.rows[left] = growth.rows[right - 1] = row
            left += 1 - side
            right -= side
            right_weight += growth.weights[row] & -side
            highest_left = max(highest_left, code & side - 1)
            lowest_right = min(lowest_right, (code | side - 1) & NO_THRESHOLD)
            start = following(start)
        run = choose(left > left_start, left_start, unused)
        growth.run_ends[run], growth.run_weights[run] = left, run_weight - right_weight
        run = choose(right < right_end, right, unused)
        growth.run_ends[run], growth.run_weights[run] = right_end, right_weight
    return left, highest_left, lowest_right


@part
def _majority(sample: Sample, growth: Growth, start: int, end: int, state: int) -> int:
    """The class with most weight in a node, with ties broken at random."""
    best, label = -1, 0
    while start < end:
        state = advance(state)
        weight = growth.run_weights[start] << 24 | below(state, 2**24)
        label = choose(weight > best, sample.labels[growth.rows[start]], label)
        best = max(best, weight)
        start = growth.run_ends[start]
    return label
