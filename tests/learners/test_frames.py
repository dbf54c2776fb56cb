from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator

from whyfun import InputError
from whyfun.learners.frames import read_classes, read_features, read_groups

either_library = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])


@either_library
@pytest.mark.parametrize("repeats", [1, 500])
def test_gaps_become_the_median_or_a_choice_of_their_own(frame, repeats):
    table = {
        "speed": [1.0, None, 2.0, 9.0],
        "weapon": ["bow", "axe", None, "None"],
        "music": [True, True, None, False],
        "blank": [None] * 4,
    }
    table = {name: cells * repeats for name, cells in table.items()}
    values, coding = read_features(BaseEstimator(), frame(table))
    assert values[-4:].T.tolist() == [[1, 2, 2, 9], [2, 1, 3, 0], [1, 1, 1, 0], [0, 0, 0, 0]]
    assert coding.unordered.tolist() == [False, True, False, False]


@either_library
def test_a_new_label_counts_as_the_commonest_if_training_had_no_gaps(frame):
    estimator = BaseEstimator()
    _, coding = read_features(estimator, frame({"weapon": ["axe", "bow", "bow", "staff"]}))
    new = coding.apply(estimator, frame({"weapon": ["staff", "whip", None]}))
    assert new[:, 0].tolist() == [2, 1, 1]


@either_library
def test_dates_and_decimals_are_numbers(frame):
    table = {"day": [date(1970, 1, 2), None, date(1970, 1, 4)], "price": [Decimal("1.5")] * 3}
    values, coding = read_features(BaseEstimator(), frame(table))
    assert values[:, 0].argsort().tolist() == [0, 1, 2]
    assert values[:, 1].tolist() == [1.5] * 3
    assert not coding.unordered.any()


def test_times_in_a_zone_are_numbers():
    times = pd.to_datetime(["1970-01-01 00:01", None, "1970-01-01 00:03"], utc=True)
    values, _ = read_features(BaseEstimator(), pd.DataFrame({"started": times}))
    assert values[:, 0].tolist() == [60, 120, 180]


def test_ordered_categories_keep_their_order_and_numbered_ones_have_none():
    skill = pd.Categorical(["high", "low", "mid"], categories=["low", "mid", "high"], ordered=True)
    table = pd.DataFrame({"skill": skill, "map": pd.Categorical([7, 8, 9])})
    values, coding = read_features(BaseEstimator(), table)
    assert values[:, 0].tolist() == [2, 0, 1]
    assert coding.unordered.tolist() == [False, True]


def test_the_callers_array_is_left_alone():
    given = np.array([[1.0], [np.nan], [3.0]])
    assert read_features(BaseEstimator(), given)[0][:, 0].tolist() == [1, 2, 3]
    assert np.isnan(given[1, 0])


@either_library
@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"speed": [np.inf]}, "'speed' holds infinity"),
        ({"speed": ["fast"]}, "'speed' should hold numbers"),
        ({"pace": [1.0]}, "pace"),
        ({"speed": []}, "at least one row"),
    ],
)
def test_a_bad_column_is_named(frame, new, message):
    estimator = BaseEstimator()
    _, coding = read_features(estimator, frame({"speed": [1.0, 2.0]}))
    with pytest.raises(ValueError, match=message):
        coding.apply(estimator, frame(new))


@either_library
def test_a_column_of_lists_is_named(frame):
    with pytest.raises(InputError, match="'events'"):
        read_features(BaseEstimator(), frame({"events": [[1, 2], [3]]}))


@pytest.mark.parametrize("read", [read_classes, read_groups])
@pytest.mark.parametrize(
    "gappy",
    [["a", None, "b"], [1, np.nan, 2], pl.Series(["a", None, "b"]), pd.Series(["a", pd.NA, "b"])],
)
def test_a_missing_class_or_group_is_named_by_its_row(read, gappy):
    with pytest.raises(InputError, match=r"missing .* row 1"):
        read(gappy, 3)


@pytest.mark.parametrize("read", [read_classes, read_groups])
def test_classes_and_groups_need_one_value_a_row(read):
    with pytest.raises(InputError, match="3 rows"):
        read([0, 1], 3)


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["whip", "bow", "axe"])])
def test_long_categorical_columns_are_coded_by_label_and_not_by_number(dtype):
    table = pl.DataFrame({"weapon": ["bow", None, "axe"] * 500}, schema={"weapon": dtype})
    assert read_features(BaseEstimator(), table)[0][-3:, 0].tolist() == [1, 2, 0]
