import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyfun.selection.resampling import (
    bootstrap_counts,
    group_folds,
    hold_out_quarter,
    rarest_class_groups,
    subsample,
)

seeds = st.integers(0, 2**32 - 1)


def sessions(seed):
    rng = np.random.default_rng(seed)
    groups = 7 * rng.integers(25, size=80)
    labels = rng.permutation(80) < rng.integers(6, 40)
    return labels, groups, rng


def whole(values, groups):
    return all(len(np.unique(values[groups == group])) == 1 for group in np.unique(groups))


@given(seeds)
def test_folds_keep_groups_whole_and_each_has_both_classes(seed):
    labels, groups, rng = sessions(seed)
    count = min(10, rarest_class_groups(labels, groups))
    folds = group_folds(labels, groups, count, rng)
    assert whole(folds, groups)
    assert all(set(labels[folds == fold]) == {False, True} for fold in range(count))


@given(seeds)
def test_bootstraps_and_the_test_set_keep_groups_whole(seed):
    labels, groups, rng = sessions(seed)
    assert all(whole(counts, groups) for counts in bootstrap_counts(labels, groups, 3, rng))
    assert whole(hold_out_quarter(groups % 3, groups, rng), groups)


def test_bootstraps_keep_the_class_counts_so_that_none_lacks_a_rare_answer():
    labels = np.arange(38) < 2
    counts = bootstrap_counts(labels, np.arange(38), 100, np.random.default_rng(0))
    assert (counts[:, labels].sum(axis=1) == 2).all() and (counts.sum(axis=1) == 38).all()
    assert len(np.unique(counts, axis=0)) == 100


@pytest.mark.parametrize(
    ("sizes", "tested"), [((37, 9, 3), [9, 2, 0]), ((60, 40), [15, 10]), ((3,) * 9, None)]
)
def test_a_quarter_of_each_stratum_is_tested(sizes, tested):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    test = hold_out_quarter(strata, np.arange(len(strata)), np.random.default_rng(0))
    counts = np.bincount(strata[test], minlength=len(sizes)).tolist()
    assert counts == tested if tested else sorted(counts) == [0] * 3 + [1] * 6


def test_a_subsample_takes_whole_groups_and_keeps_a_rare_answer():
    groups, rng = np.arange(20_000) // 5, np.random.default_rng(0)
    assert (
        np.unique(groups[subsample(groups, 500, rng)], return_counts=True)[1].tolist() == [5] * 100
    )
    rare = np.arange(20_000) % 2000 == 0
    rows = subsample(groups, 500, rng, rare, least=20)
    assert len(rows) == 500 and rare[rows].sum() == 10


def test_a_subsample_of_huge_groups_spans_them_all():
    groups = np.arange(20_000) % 10
    assert len(np.unique(groups[subsample(groups, 200, np.random.default_rng(0))])) == 10
