"""The memory that the kernels read and write. They check no bounds: sizes are settled here."""

from typing import NamedTuple

import numpy as np

from whyfun.arrays import Ints
from whyfun.learners.forest.columns import MOST_CHOICES, Columns
from whyfun.learners.forest.machine import WIDTH, Pointer

# A node is five 32-bit numbers. A row goes right if its code is above THRESHOLD or in the bit
# set SUBSET. A child is a node's offset from the root, or for a leaf ~class, which is negative.
FEATURE, THRESHOLD, SUBSET, LEFT, RIGHT = range(5)
NODE = 5
NO_THRESHOLD = 2**31 - 1

BATCH = 64
"""Rows that walk down a tree together. A power of two."""


class Sample(NamedTuple):
    """The distinct training rows, sorted by class, and after them any test rows."""

    codes: Pointer
    """(features, rows)"""
    levels: Pointer
    by_subset: Pointer
    labels: Pointer
    copies: Pointer
    """How often each training row was given."""
    groups: Pointer
    members: Pointer
    """The training rows, sorted by group."""
    group_starts: Pointer
    """(groups + 1,) Where each group begins in `members`."""
    class_starts: Pointer
    """(classes + 1,) Where each class begins."""
    feature_count: int
    row_count: int
    train_count: int
    group_count: int
    class_count: int


def take_sample(columns: Columns, labels: Ints, groups: Ints, train: Ints, test: Ints) -> Sample:
    """Lay out these rows of a table. `train` may repeat a row."""
    features, rows = columns.codes.shape
    if labels.shape != (rows,) or groups.shape != (rows,) or labels.min() < 0 or not len(train):
        raise ValueError("A forest needs a class and a group for each row, and a row to train on.")
    classes = max(2, int(labels.max()) + 1)
    copies = np.bincount(train)
    kept = copies.nonzero()[0]
    kept = kept[labels[kept].argsort(kind="stable")]
    members = groups[kept].argsort(kind="stable")
    ascending = groups[kept[members]]
    starts = np.concatenate(([True], ascending[1:] != ascending[:-1], [True]))
    numbers = np.empty(len(kept), dtype=np.int64)
    numbers[members] = starts[:-1].cumsum() - 1
    group_starts = starts.nonzero()[0]
    return Sample(
        codes=columns.codes.take(np.concatenate((kept, test)), axis=1),
        levels=columns.levels,
        by_subset=columns.by_subset.view(np.uint8),
        labels=labels[kept].astype(np.int64),
        copies=copies[kept],
        groups=numbers,
        members=members,
        group_starts=group_starts,
        class_starts=labels[kept].searchsorted(np.arange(classes + 1)),
        feature_count=features,
        row_count=len(kept) + len(test),
        train_count=len(kept),
        group_count=len(group_starts) - 1,
        class_count=classes,
    )


class Growth(NamedTuple):
    """Room to grow one tree.

    A node is a stretch of `rows`, made of one run for each class in it. `rows` has two halves,
    and a split writes its children to the same stretch of the other half.
    """

    draws: Pointer
    """How often the bag drew each group."""
    weights: Pointer
    """How often the bag holds each row."""
    rows: Pointer
    run_ends: Pointer
    """At the place where a run starts, the place where it ends."""
    run_weights: Pointer
    pending: Pointer
    """A stack of (node, start, end) still to be split."""
    features: Pointer
    """The features in play, shuffled as candidates are drawn."""
    tallies: Pointer
    """Three numbers for each choice of an unordered feature."""
    half: int


def room_to_grow(sample: Sample) -> Growth:
    # Lanes read up to WIDTH places past a node's end, and must find real rows there.
    half = sample.train_count + WIDTH
    return Growth(
        draws=np.zeros(sample.group_count, dtype=np.int32),
        weights=np.empty(sample.train_count, dtype=np.int32),
        rows=np.zeros(2 * half, dtype=np.int32),
        run_ends=np.empty(2 * half, dtype=np.int64),
        run_weights=np.empty(2 * half, dtype=np.int32),
        pending=np.empty(3 * half, dtype=np.int64),
        features=np.empty(sample.feature_count, dtype=np.int64),
        tallies=np.zeros(3 * MOST_CHOICES, dtype=np.int32),
        half=half,
    )


class Walks(NamedTuple):
    """Room to send rows down a tree."""

    left_out: Pointer
    """The groups outside the bag."""
    shuffled: Pointer
    rows: Pointer
    """The rows outside the bag."""
    donors: Pointer
    """For each of those, the row whose value it takes when a feature is permuted."""
    queue: Pointer
    """A ring of (walker, node)."""
    answers: Pointer
    """The class at which each row of a batch arrives."""
    detours: Pointer
    """(walker, feature, node) where permuting a feature first turns a row the other way."""
    diverted: Pointer
    """(BATCH, features) Whether a row has a detour for a feature."""


def room_to_walk(sample: Sample) -> Walks:
    most_detours = BATCH * sample.feature_count + 1
    return Walks(
        left_out=np.empty(sample.group_count, dtype=np.int64),
        shuffled=np.empty(sample.group_count, dtype=np.int64),
        rows=np.empty(sample.train_count, dtype=np.int64),
        donors=np.empty(sample.train_count, dtype=np.int64),
        queue=np.empty(2 * BATCH, dtype=np.int64),
        answers=np.empty(BATCH, dtype=np.int64),
        detours=np.empty(3 * most_detours, dtype=np.int64),
        diverted=np.zeros(most_detours, dtype=np.uint8),
    )
