"""The format of a tree: nodes of five 32-bit numbers, the root first and each before its children.

A row goes right if its code is above THRESHOLD or in the bit set SUBSET. A child is a node's
offset from the root or, for a leaf, ~class, which is negative.
"""

from whyfun.learners.forest.lanes import WIDTH, bit_set, load
from whyfun.learners.forest.machine import Pointer, at, choose, lowest_bit, part
from whyfun.learners.forest.sample import Sample

FEATURE, THRESHOLD, SUBSET, LEFT, RIGHT = range(5)
NODE = 5
NO_THRESHOLD = 2**31 - 1
MOST_SEARCHED = 512
"""With more distinct values than this, halfway is taken in ranks, which spares a slow search."""


@part
def goes_right(node: Pointer, code: int) -> int:
    return (code > node[THRESHOLD]) | node[SUBSET] >> (code & 31) & 1  # type: ignore[no-any-return]


@part
def set_split(node: Pointer, feature: int, cut: int, by_subset: bool) -> None:
    """`cut` is a bit set of choices, or the highest code that goes left."""
    node[FEATURE] = feature
    node[THRESHOLD] = choose(by_subset, NO_THRESHOLD, cut)
    node[SUBSET] = choose(by_subset, cut, 0)


@part
def halfway(sample: Sample, feature: int, low: int, high: int) -> int:
    """The highest code whose value is at most halfway between those of two codes."""
    if sample.levels[feature] > MOST_SEARCHED:
        return low + high >> 1
    values = at(sample.distinct, sample.distinct_starts[feature])
    midpoint = values[low] / 2 + values[high] / 2
    while high - low > WIDTH:
        middle = low + high >> 1
        goes_left = values[middle] <= midpoint
        low, high = choose(goes_left, middle, low), choose(goes_left, high, middle)
    above = bit_set(load(values, low + 1) > midpoint) | 1 << high - low - 1
    return low + lowest_bit(above)  # type: ignore[no-any-return]


@part
def set_leaf(node: Pointer, label: int) -> None:
    """Give one answer at a node that no candidate could split."""
    node[FEATURE], node[THRESHOLD], node[SUBSET] = 0, NO_THRESHOLD, 0
    node[LEFT] = node[RIGHT] = ~label
