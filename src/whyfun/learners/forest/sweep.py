"""A series of forests grown in one compiled call, and the steps that both growers share."""

import math
from typing import NamedTuple

from whyfun.learners.forest.chance import advance, deal
from whyfun.learners.forest.machine import Pointer, at, following, part
from whyfun.learners.forest.sample import Sample
from whyfun.learners.forest.votes import add_votes


class Sweep(NamedTuple):
    """Forests on the first features of a ranking, and what they yield.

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
    keep: bool
    """Whether to copy trees to `nodes`."""
    nodes: Pointer
    roots: Pointer
    """(trees + 1,) Where each tree starts in `nodes`."""
    queue: Pointer


@part
def start_forest(sweep: Sweep, forest: int, deck: Pointer) -> tuple[int, int]:
    """Put a forest's features in `deck`; return their number, and how many a node tries."""
    size, place = sweep.sizes[forest], 0
    while place < size:
        deck[place] = sweep.ranking[place]
        sweep.losses[deck[place]] = 0.0
        place = following(place)
    return size, int(math.sqrt(size))


@part
def finish_tree(
    sample: Sample, sweep: Sweep, forest: int, tree: int, nodes: Pointer, length: int
) -> None:
    """Keep a tree if that is wanted, and take its votes on any test rows."""
    if sweep.keep:
        kept, place = at(sweep.nodes, sweep.roots[tree]), 0
        while place < length:
            kept[place] = nodes[place]
            place = following(place)
        sweep.roots[tree + 1] = sweep.roots[tree] + length
    tests, classes = sample.test_count, sample.class_count
    codes, votes = at(sample.codes, sample.train_count), at(sweep.votes, forest * tests * classes)
    add_votes(codes, sample.stride, tests, nodes, sweep.queue, votes, classes)


@part
def sort_by_loss(sweep: Sweep, size: int, state: int) -> None:
    """Insertion sort, largest first, taking features in random order so that ties fall so."""
    ranking, losses = sweep.ranking, sweep.losses
    for done in range(size):
        state = advance(state)
        feature, place = deal(ranking, done, size, state), done
        while place > 0 and losses[ranking[place - 1]] < losses[feature]:
            ranking[place] = ranking[place - 1]
            place -= 1
        ranking[place] = feature
