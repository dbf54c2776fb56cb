import numpy as np

from whyfun.learners.encoding import Encoding

UNORDERED = np.array([False, True, True])


def table(rows=200):
    rng = np.random.default_rng(0)
    return np.column_stack(
        [rng.normal(50, 9, rows), rng.integers(5, size=rows), rng.random(rows) < 0.2]
    )


def test_every_feature_weighs_the_same_however_many_choices_it_has():
    encoding = Encoding.fit(table(), UNORDERED)
    columns = encoding.apply(table())
    assert encoding.owners.tolist() == [0, 1, 1, 1, 1, 1, 2]
    np.testing.assert_allclose(columns.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(np.bincount(encoding.owners, columns.var(axis=0)), 1)
    assert encoding.columns([2, 0]).tolist() == [0, 6]


def test_unit_scaling_keeps_the_shape_of_pairs():
    pairs = table().reshape(100, 2, 3)
    columns = Encoding.fit(pairs, UNORDERED, "unit").apply(pairs)
    assert columns.shape == (100, 2, 7)
    assert (columns.min(axis=(0, 1)) == 0).all() and (columns.max(axis=(0, 1)) == 1).all()


def test_gaps_and_constant_columns_become_zero():
    values = np.array([[0.1, np.nan, 1.0], [0.1, np.nan, np.nan], [0.1, np.nan, 3.0]])
    encoding = Encoding.fit(values, np.array([False, True, False]))
    assert not encoding.apply(values)[:, :2].any()
    assert encoding.apply(np.array([[7.0, 2.0, np.nan]])).tolist() == [[0, 0, 0]]
