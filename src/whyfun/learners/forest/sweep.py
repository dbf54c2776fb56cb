"""A series of forests grown in one compiled call, and the steps that both growers share."""

import math
from typing import Any, NamedTuple

from whyfun.learners.forest.chance import advance, deal
from whyfun.learners.forest.machine import Pointer, at, following, part
from whyfun.learners.forest.sample import Sample
from whyfun.learners.forest.votes import add_votes


class Sweep(NamedTuple):
    """Forests on the first features of a ranking, and what they yield.

    With test rows in the sample, each forest votes on them. Without, it weighs its features out
    of bag and sorts its part of the ranking by their `standing`.
    """

    ranking: Pointer
    sizes: Pointer
    """(forests,) How many features each forest has."""
    forests: int
    trees: int
    seed: int
    votes: Pointer
    """(forests, test rows, classes), or if trees are kept, out of bag (training rows, classes)."""
    losses: Pointer
    """(features,) Accuracy lost by permuting, summed over the last forest with that feature."""
    squares: Pointer
    """(features,) The same for the square of each tree's loss."""
    keep: bool
    """Whether to copy trees to `nodes`."""
    nodes: Pointer
    roots: Pointer
    """(trees + 1,) Where each tree starts in `nodes`."""
    walkers: Pointer
    """(2, BATCH) Room for `add_votes`."""


@part
def start_forest(sweep: Sweep, forest: int, deck: Pointer) -> tuple[int, int]:
    """Put a forest's features in `deck`; return their number, and how many a node tries."""
    size, place = sweep.sizes[forest], 0
    while place < size:
        deck[place] = sweep.ranking[place]
        sweep.losses[deck[place]] = sweep.squares[deck[place]] = 0.0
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
    add_votes(codes, sample.stride, tests, nodes, sweep.walkers, votes, classes)


@part
def record_loss(sweep: Sweep, feature: int, loss: float) -> None:
    """Count the accuracy that one tree lost when a feature was permuted."""
    sweep.losses[feature] += loss
    sweep.squares[feature] += loss * loss


def standing(losses: Any, squares: Any) -> Any:
    """What elimination sorts by. Its order is that of mean loss ÷ the loss's deviation over trees.

    On noise the mean loss is usually below 0, and further below for features that trees use more,
    so sorting by it alone would rank continuous features under yes-or-no ones.
    """
    return losses / (squares + 1e-30) ** 0.5


_standing = part(standing)


@part
def sort_ranking(sweep: Sweep, size: int, state: int) -> None:
    """Insertion sort, best first, taking features in random order so that ties fall so."""
    ranking = sweep.ranking
    for done in range(size):
        state = advance(state)
        feature, place = deal(ranking, done, size, state), done
        own = _standing(sweep.losses[feature], sweep.squares[feature])
        while place > 0:
            above = ranking[place - 1]
            if _standing(sweep.losses[above], sweep.squares[above]) >= own:
                break
            ranking[place] = above
            place -= 1
        ranking[place] = feature
