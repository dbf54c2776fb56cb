"""The rows of one call, laid out for the kernels, which check no bounds of their own."""

from typing import NamedTuple

import numpy as np

from whyfun.arrays import Ints
from whyfun.learners.forest.columns import Columns
from whyfun.learners.forest.lanes import WIDTH
from whyfun.learners.forest.machine import Pointer

PADDING = np.zeros(2 * WIDTH, dtype=np.int64)


class Sample(NamedTuple):
    """The distinct training rows, sorted by class, and after them any test rows."""

    codes: Pointer
    """(features, stride) Each feature's rows, and padding for lanes that read past them."""
    levels: Pointer
    by_subset: Pointer
    distinct: Pointer
    distinct_starts: Pointer
    """(features,) Where each feature's values begin in `distinct`."""
    labels: Pointer
    copies: Pointer
    """How often each training row was given."""
    groups: Pointer
    """Counted from 0. If no two rows share a group, each has its row's number."""
    members: Pointer
    """The training rows, sorted by group."""
    group_starts: Pointer
    """(groups + 1,) Where each group begins in `members`."""
    class_starts: Pointer
    """(classes + 1,) Where each class begins."""
    feature_count: int
    stride: int
    train_count: int
    test_count: int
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
    # Numbering groups by their first rows keeps reads in order, and gives lone rows their own.
    _, firsts, numbers = np.unique(groups[kept], return_index=True, return_inverse=True)
    numbers = firsts.argsort().argsort()[numbers]
    members = numbers.argsort(kind="stable")
    return Sample(
        codes=columns.codes.take(np.concatenate((kept, test, PADDING)), axis=1),
        levels=columns.levels,
        by_subset=columns.by_subset.view(np.uint8),
        distinct=columns.distinct,
        distinct_starts=columns.levels.cumsum() - columns.levels,
        labels=labels[kept].astype(np.int64),
        copies=copies[kept],
        groups=numbers,
        members=members,
        group_starts=numbers[members].searchsorted(np.arange(len(firsts) + 1)),
        class_starts=labels[kept].searchsorted(np.arange(classes + 1)),
        feature_count=features,
        stride=len(kept) + len(test) + len(PADDING),
        train_count=len(kept),
        test_count=len(test),
        group_count=len(firsts),
        class_count=classes,
    )
