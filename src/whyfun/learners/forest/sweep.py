"""The compiled entry points: grow a series of forests, and poll stored trees."""

import math
from typing import NamedTuple

from whyfun.kernels import kernel
from whyfun.learners.forest.chance import advance, below, scramble
from whyfun.learners.forest.layout import Growth, Sample, Walks
from whyfun.learners.forest.machine import Pointer, at, following, part, pointers
from whyfun.learners.forest.trees import draw_bag, grow_tree
from whyfun.learners.forest.walks import add_losses, add_votes


class Sweep(NamedTuple):
    """A series of forests, each on the first features of a ranking, and what they yield.

    With test rows in the sample, each forest votes on them. Without, it weighs its features out
    of bag and sorts its part of the ranking by their importance.
    """

    ranking: Pointer
    sizes: Pointer
    """(forests,) How many features each forest has."""
    forests: int
    trees: int
    seed: int
    votes: Pointer
    """(forests, test rows, classes), or out of bag (training rows, classes)."""
    losses: Pointer
    """(features,) Accuracy lost by permuting, summed over the last forest with that feature."""
    nodes: Pointer
    keep: bool
    """Whether trees follow one another in `nodes`, or each replaces the last."""
    roots: Pointer
    """(trees + 1,) Where each tree starts in `nodes`."""


@kernel()
def run_sweep(sample: Sample, growth: Growth, walks: Walks, sweep: Sweep) -> None:
    _run(pointers(sample), pointers(growth), pointers(walks), pointers(sweep))


@part
def _run(sample: Sample, growth: Growth, walks: Walks, sweep: Sweep) -> None:
    state, tests = scramble(sweep.seed), sample.row_count - sample.train_count
    for forest in range(sweep.forests):
        size = sweep.sizes[forest]
        tries, place = int(math.sqrt(size)), 0
        while place < size:
            growth.features[place] = sweep.ranking[place]
            sweep.losses[sweep.ranking[place]] = 0.0
            place = following(place)
        for tree in range(sweep.trees):
            state = advance(state)
            nodes = at(sweep.nodes, sweep.roots[tree])
            bagged = draw_bag(sample, growth, scramble(state))
            length = grow_tree(sample, growth, nodes, bagged, size, tries, state + 1)
            sweep.roots[tree + 1] = sweep.roots[tree] + length * sweep.keep
            if tests:
                votes = at(sweep.votes, forest * tests * sample.class_count)
                codes = at(sample.codes, sample.train_count)
                add_votes(
                    codes, sample.row_count, tests, nodes, walks.queue, votes, sample.class_count
                )
            else:
                seed = scramble(state + 2)
                add_losses(sample, growth, walks, nodes, sweep.votes, sweep.losses, seed)
        if not tests:
            _sort_by_loss(sweep.ranking, size, sweep.losses, scramble(state + 3))


@part
def _sort_by_loss(ranking: Pointer, size: int, losses: Pointer, state: int) -> None:
    """Insertion sort, largest first, taking features in random order so that ties fall so."""
    for done in range(size):
        state = advance(state)
        drawn = done + below(state, size - done)
        feature, place = ranking[drawn], done
        ranking[drawn] = ranking[done]
        while place > 0 and losses[ranking[place - 1]] < losses[feature]:
            ranking[place] = ranking[place - 1]
            place -= 1
        ranking[place] = feature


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


@kernel()
def run_poll(arrays: Poll) -> None:
    poll = pointers(arrays)
    for tree in range(poll.trees):
        nodes, rows = at(poll.nodes, poll.roots[tree]), poll.row_count
        add_votes(poll.codes, rows, rows, nodes, poll.queue, poll.votes, poll.class_count)
