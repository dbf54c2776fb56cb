"""Draw a bag of whole groups, and grow an unpruned tree on it."""

from whyfun.learners.forest.chance import advance, below, scramble
from whyfun.learners.forest.layout import (
    FEATURE,
    LEFT,
    NO_THRESHOLD,
    NODE,
    RIGHT,
    SUBSET,
    THRESHOLD,
    Growth,
    Sample,
)
from whyfun.learners.forest.machine import Pointer, at, choose, following, part
from whyfun.learners.forest.splits import best_split


@part
def goes_right(code: int, threshold: int, subset: int) -> int:
    return (code > threshold) | subset >> (code & 31) & 1


@part
def draw_bag(sample: Sample, growth: Growth, state: int) -> int:
    """Draw as many groups as there are, lay their rows out as the root, and count those rows."""
    for group in range(sample.group_count):
        growth.draws[group] = 0
    drawn = 0
    while drawn < sample.group_count:
        state = advance(state)
        growth.draws[below(state, sample.group_count)] += 1
        drawn = following(drawn)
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
def grow_tree(
    sample: Sample, growth: Growth, nodes: Pointer, bagged: int, size: int, tries: int, state: int
) -> int:
    """Write a tree to `nodes` and return its length. It has at most a node for each row."""
    pending = growth.pending
    pending[0], pending[1], pending[2] = 0, 0, bagged
    top, length = 3, NODE
    while top > 0:
        top -= 3
        node, start, end = at(nodes, pending[top]), pending[top + 1], pending[top + 2]
        state = scramble(state)
        feature, cut = best_split(sample, growth, start, end, size, tries, state)
        if feature < 0:
            node[FEATURE], node[THRESHOLD], node[SUBSET] = 0, NO_THRESHOLD, 0
            node[LEFT] = node[RIGHT] = ~_majority(sample, growth, start, end, ~state)
            continue
        shift = choose(start < growth.half, growth.half, -growth.half)
        middle = _divide(sample, growth, node, feature, cut, start, end, shift, state)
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
def _divide(
    sample: Sample,
    growth: Growth,
    node: Pointer,
    feature: int,
    cut: int,
    start: int,
    end: int,
    shift: int,
    state: int,
) -> int:
    """Record a split, move its rows `shift` places on, and return where the right side starts."""
    column = at(sample.codes, feature * sample.row_count)
    by_subset = sample.by_subset[feature] != 0
    threshold, subset = choose(by_subset, NO_THRESHOLD, cut), choose(by_subset, cut, 0)
    left, right = start + shift, end + shift
    highest_left, lowest_right = 0, NO_THRESHOLD
    unused = 2 * growth.half - 1
    while start < end:
        run_end, run_weight = growth.run_ends[start], growth.run_weights[start]
        left_start, right_end, right_weight = left, right, 0
        while start < run_end:
            row = growth.rows[start]
            code = column[row]
            side = goes_right(code, threshold, subset)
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
    # A code exactly halfway between the two sides goes to either, at random.
    halfway = highest_left + lowest_right - (state & 1) >> 1
    node[FEATURE], node[SUBSET] = feature, subset
    node[THRESHOLD] = choose(by_subset, NO_THRESHOLD, halfway)
    return left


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
