"""The format of a tree: nodes of five 32-bit numbers, the root first and each before its children.

A row goes right if its code is above THRESHOLD or in the bit set SUBSET. A child is a node's
offset from the root or, for a leaf, ~class, which is negative.
"""

from whyfun.learners.forest.machine import Pointer, choose, part

FEATURE, THRESHOLD, SUBSET, LEFT, RIGHT = range(5)
NODE = 5
NO_THRESHOLD = 2**31 - 1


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
def set_leaf(node: Pointer, label: int) -> None:
    """Give one answer at a node that no candidate could split."""
    node[FEATURE], node[THRESHOLD], node[SUBSET] = 0, NO_THRESHOLD, 0
    node[LEFT] = node[RIGHT] = ~label
