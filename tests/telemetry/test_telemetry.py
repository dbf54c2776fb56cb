import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from whyfun.study import Source
from whyfun.telemetry import measure

STATS = ["count", "sum", "mean", "variance", "min", "max", "entropy"]


def measured(values, stat, per=None, others=0):
    events = [{"type": "hit", "time": 0, "x": value} for value in values]
    events += [{"type": "shot", "time": 0, "x": 99}] * others
    return measure([Source(event="hit", stat=stat, field="x", per=per)], events)[0]


@given(st.lists(st.integers(-5, 5) | st.floats(-1e6, 1e6), min_size=1, max_size=40))
def test_statistics_match_numpy_and_scipy(values):
    entropy = stats.entropy(np.unique(values, return_counts=True)[1], base=2)
    expected = [f(values) for f in (len, np.sum, np.mean, np.var, np.min, np.max)] + [entropy]
    found = [measured(values, stat, others=2) for stat in STATS]
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-6)


def test_no_events_count_as_zero_and_have_no_average():
    assert [measured([], stat) for stat in STATS] == [0, 0, None, None, None, None, None]


def test_a_ratio_divides_by_the_other_events_count():
    assert measured([1, 2, 3], "count", per="shot", others=4) == 0.75
    assert measured([1, 2, 3], "sum", per="shot", others=4) == 1.5
    assert measured([1, 2, 3], "count", per="shot") is None


def test_what_is_no_number_is_passed_over():
    assert measured([2, "far", None, [1], 4, 10**400, float("nan")], "mean") == 3
    assert measured([True, False, True, True], "mean") == 0.75
    assert measured([None], "sum") is None
    assert measured([1e308, -1e308], "variance") is None


def test_entropy_takes_any_symbol():
    assert measured(["a", "a", [1, 2], [1, 2], 3, 3.0, {"x": 1}, {"x": 1}], "entropy") == 2


def test_variance_survives_a_large_offset():
    assert measured([1e9 + 1, 1e9 + 2, 1e9 + 3], "variance") == pytest.approx(2 / 3)
