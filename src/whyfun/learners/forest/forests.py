"""Fit a forest, eliminate features with forests, and test subsets of features."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from whyfun.arrays import Floats, Ints
from whyfun.learners.forest import lockstep, single
from whyfun.learners.forest.columns import Codes, Columns, nearest_codes
from whyfun.learners.forest.nodes import NODE
from whyfun.learners.forest.sample import Sample, take_sample
from whyfun.learners.forest.sweep import Sweep, standing
from whyfun.learners.forest.votes import BATCH, Poll, run_poll

TASK = 200_000
"""Rows times trees in one task for a thread: some milliseconds of work."""
NO_ROWS = np.empty(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Forest:
    """Stored trees, and what their out-of-bag rows showed."""

    stands: list[tuple[Codes, Ints]]
    """The (nodes, roots) of each task's trees."""
    distinct: Floats
    levels: Ints
    classes: int
    importances: Floats
    """(features,) The mean loss of a tree's out-of-bag accuracy when a feature is permuted."""
    accuracy: float
    """Of the out-of-bag majority, where a tie earns its share. NaN if no row was ever out."""

    def votes(self, values: Floats, jobs: int | None = 1) -> Floats:
        """(rows, classes) The share of trees for each class, given (rows, features) values."""
        codes = nearest_codes(values, self.distinct, self.levels)
        tasks = [(nodes, roots, codes, self.classes) for nodes, roots in self.stands]
        votes = sum(_each(_poll, tasks, jobs), np.zeros((len(values), self.classes)))
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))


def fit(
    columns: Columns, labels: Ints, groups: Ints, *, trees: int, seed: int, jobs: int | None = 1
) -> Forest:
    """Grow and keep a forest on all rows. `labels` (from 0) and `groups` are (rows,)."""
    sample = take_sample(columns, labels, groups, np.arange(len(labels)), NO_ROWS)
    stands, losses = [], np.zeros(sample.feature_count)
    votes = np.zeros((sample.train_count, sample.class_count))
    for sweep in _in_tasks(sample, np.arange(sample.feature_count), trees, seed, jobs, keep=True):
        stands.append((sweep.nodes[: sweep.roots[-1]].copy(), sweep.roots))
        losses += sweep.losses
        votes += sweep.votes[0]
    judged = votes.any(axis=1)
    winners = votes == votes.max(axis=1, keepdims=True)
    credit = winners[np.arange(len(votes)), sample.labels] / winners.sum(axis=1)
    accuracy = float(credit[judged].mean()) if judged.any() else np.nan
    return Forest(
        stands, columns.distinct, columns.levels, sample.class_count, losses / trees, accuracy
    )


def eliminate(
    columns: Columns,
    labels: Ints,
    groups: Ints,
    train: Ints,
    *,
    trees: int,
    seed: int,
    sizes: Ints | None = None,
    jobs: int | None = 1,
) -> Ints:
    """(features,) The places of the features, best first, by recursive elimination.

    `labels` (from 0) and `groups` cover the whole table. `train` lists the rows to use and may
    repeat them. A forest is grown at each of the descending `sizes`, by default one feature
    fewer each time, and its features are then sorted by importance over its standard error.
    """
    sample = take_sample(columns, labels, groups, train, NO_ROWS)
    ranking = np.arange(sample.feature_count)
    steps = ranking[::-1] + 1 if sizes is None else np.asarray(sizes)
    steps = steps[steps > 1]
    if sample.train_count * trees <= TASK:
        return np.asarray(_sweep(sample, ranking, steps, trees, seed).ranking)
    # Forests this large are worth sharing among threads, and Ctrl-C should not wait for them all.
    rng = np.random.default_rng(seed)
    for size in steps:
        kept = rng.permutation(ranking[:size])
        sweeps = _in_tasks(sample, kept, trees, int(rng.integers(2**62)), jobs, keep=False)
        sums = np.sum([(sweep.losses, sweep.squares) for sweep in sweeps], axis=0)
        ranking[:size] = kept[np.argsort(-standing(*sums)[kept], kind="stable")]
    return ranking


def nested_votes(
    columns: Columns,
    labels: Ints,
    groups: Ints,
    train: Ints,
    test: Ints,
    ranking: Ints | Sequence[int],
    sizes: Ints | Sequence[int],
    *,
    trees: int,
    seed: int,
) -> Floats:
    """(sizes, test rows, classes) Vote shares of a forest on `ranking[:size]` for each size.

    The forests grow on the rows `train`, as in `eliminate`, and are not kept.
    """
    sample = take_sample(columns, labels, groups, train, test)
    if not len(test):
        return np.empty((len(sizes), 0, sample.class_count))
    return np.asarray(_sweep(sample, ranking, sizes, trees, seed).votes / trees)


def _sweep(
    sample: Sample, ranking: Any, sizes: Any, trees: int, seed: int, keep: bool = False
) -> Sweep:
    """Run a series of forests in one compiled call."""
    ranking, sizes = np.array(ranking, dtype=np.int64), np.array(sizes, dtype=np.int64)
    places = set(ranking.tolist()).intersection(range(sample.feature_count))
    if len(places) < len(ranking) or not all(0 < size <= len(ranking) for size in sizes.tolist()):
        raise ValueError("A ranking lists distinct features, and each size is a part of it.")
    if trees < 1:
        raise ValueError("A forest needs at least one tree.")
    tests = sample.test_count
    voters = (len(sizes), tests) if tests else (1, sample.train_count)
    sweep = Sweep(
        ranking=ranking,
        sizes=sizes,
        forests=len(sizes),
        trees=int(trees),
        seed=int(seed),
        votes=np.zeros((*voters, sample.class_count), dtype=np.int32),
        losses=np.zeros(sample.feature_count),
        squares=np.zeros(sample.feature_count),
        keep=keep,
        nodes=np.empty(NODE * sample.train_count * trees * keep, dtype=np.int32),
        roots=np.zeros(trees + 1, dtype=np.int64),
        walkers=np.empty(2 * BATCH, dtype=np.int64),
    )
    (lockstep if lockstep.suits(sample) else single).run(sample, sweep)
    return sweep


def _in_tasks(
    sample: Sample, features: Ints, trees: int, seed: int, jobs: int | None, keep: bool
) -> Iterator[Sweep]:
    """One forest, in parts that depend on the sample and never on the number of threads."""
    each = max(8, TASK // sample.train_count)
    firsts = range(0, trees, each)
    seeds = np.random.default_rng(seed).integers(2**62, size=len(firsts))
    tasks = [
        (sample, features, [len(features)], min(each, trees - first), task_seed, keep)
        for first, task_seed in zip(firsts, seeds, strict=True)
    ]
    return _each(_sweep, tasks, jobs)


def _poll(nodes: Codes, roots: Ints, codes: Codes, classes: int) -> Codes:
    rows = codes.shape[1]
    votes = np.zeros((rows, classes), dtype=np.int32)
    walkers = np.empty(2 * BATCH, dtype=np.int64)
    run_poll(Poll(nodes, roots, len(roots) - 1, codes, rows, walkers, votes, classes))
    return votes


def _each(function: Callable[..., Any], tasks: Sequence[Any], jobs: int | None) -> Iterator[Any]:
    if jobs == 1 or len(tasks) == 1:
        yield from (function(*task) for task in tasks)
    else:
        parallel = Parallel(n_jobs=jobs, prefer="threads", return_as="generator")
        yield from parallel(delayed(function)(*task) for task in tasks)
