"""Send rows down a tree for its votes.

Which way a row turns cannot be guessed, so walkers take turns in a queue: one step each, with no
branch, and back to the end of the queue unless the step reached a leaf.
"""

from typing import NamedTuple

from whyfun.learners.forest.machine import Pointer, at, choose, entry, following, part, pointers
from whyfun.learners.forest.nodes import FEATURE, LEFT, goes_right

BATCH = 64
"""Rows that walk down a tree together. A power of two."""
QUEUE = 2 * BATCH
"""The length of the queue, a ring of (walker, node)."""


class Poll(NamedTuple):
    """Stored trees, and new rows for them to vote on."""

    nodes: Pointer
    roots: Pointer
    trees: int
    codes: Pointer
    """(features, rows)"""
    row_count: int
    queue: Pointer
    votes: Pointer
    """(rows, classes)"""
    class_count: int


@entry
def run_poll(arrays: Poll) -> None:
    poll = pointers(arrays)
    for tree in range(poll.trees):
        nodes, rows = at(poll.nodes, poll.roots[tree]), poll.row_count
        add_votes(poll.codes, rows, rows, nodes, poll.queue, poll.votes, poll.class_count)


@part
def add_votes(
    codes: Pointer,
    stride: int,
    count: int,
    nodes: Pointer,
    queue: Pointer,
    votes: Pointer,
    classes: int,
) -> None:
    """Add a tree's vote on each of `count` rows to (rows, classes) `votes`."""
    for first in range(0, count, BATCH):
        head, tail = 0, line_up(queue, min(BATCH, count - first))
        while head < tail:
            front, back = at(queue, head & QUEUE - 1), at(queue, tail & QUEUE - 1)
            walker, node = front[0], at(nodes, front[1])
            row = first + walker
            child = node[LEFT + goes_right(node, codes[node[FEATURE] * stride + row])]
            votes[row * classes + choose(child < 0, ~child, 0)] += child < 0
            back[0], back[1] = walker, child
            head, tail = head + 2, tail + 2 * (child >= 0)


@part
def line_up(queue: Pointer, count: int) -> int:
    """Queue `count` walkers at the root, and return the queue's tail."""
    walker = 0
    while walker < count:
        queue[2 * walker], queue[2 * walker + 1] = walker, 0
        walker = following(walker)
    return 2 * count
