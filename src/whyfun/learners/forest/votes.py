"""Send rows down a tree for its votes.

Which way a row turns cannot be guessed, so walkers go down a level at a time, without branches.
"""

from typing import NamedTuple

from whyfun.kernels import kernel
from whyfun.learners.forest.machine import Pointer, at, following, part, pointers
from whyfun.learners.forest.nodes import FEATURE, LEFT, goes_right

BATCH = 128
"""Rows that walk down a tree together."""


class Poll(NamedTuple):
    """Stored trees, and new rows for them to vote on."""

    nodes: Pointer
    roots: Pointer
    trees: int
    codes: Pointer
    """(features, rows)"""
    row_count: int
    walkers: Pointer
    """(2, BATCH) Room for `add_votes`."""
    votes: Pointer
    """(rows, classes)"""
    class_count: int


@kernel()
def run_poll(arrays: Poll) -> None:
    poll = pointers(arrays)
    for tree in range(poll.trees):
        nodes, rows = at(poll.nodes, poll.roots[tree]), poll.row_count
        add_votes(poll.codes, rows, rows, nodes, poll.walkers, poll.votes, poll.class_count)


@part
def add_votes(
    codes: Pointer,
    stride: int,
    count: int,
    nodes: Pointer,
    walkers: Pointer,
    votes: Pointer,
    classes: int,
) -> None:
    """Add a tree's vote on each of `count` rows to (rows, classes) `votes`."""
    places = at(walkers, BATCH)
    for first in range(0, count, BATCH):
        batch = walking = min(BATCH, count - first)
        line_up(walkers, places, batch)
        while walking:
            turn = 0
            while turn < walking:
                walker = walkers[turn]
                node = at(nodes, places[walker])
                code = codes[node[FEATURE] * stride + first + walker]
                places[walker] = node[LEFT + goes_right(node, code)]
                turn = following(turn)
            walking = drop_arrivals(walkers, places, walking)
        walker = 0
        while walker < batch:
            votes[(first + walker) * classes + ~places[walker]] += 1
            walker = following(walker)


@part
def line_up(walkers: Pointer, places: Pointer, count: int) -> None:
    """Put `count` walkers at the root."""
    walker = 0
    while walker < count:
        walkers[walker], places[walker] = walker, 0
        walker = following(walker)


@part
def drop_arrivals(walkers: Pointer, places: Pointer, count: int) -> int:
    """Keep the walkers that have not reached a leaf, and return their number.

    Done within the loop that moves them, this would make each step wait for the one before.
    """
    turn = kept = 0
    while turn < count:
        walker = walkers[turn]
        walkers[kept] = walker
        kept += places[walker] >= 0
        turn = following(turn)
    return kept
