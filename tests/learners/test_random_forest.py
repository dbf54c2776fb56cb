import doctest
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from whyfun import InputError, RandomForest
from whyfun.learners import random_forest


@parametrize_with_checks([RandomForest(30)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_docstrings_example():
    failed, attempted = doctest.testmod(random_forest)
    assert attempted
    assert not failed


@pytest.fixture(scope="module")
def playtest():
    rng = np.random.default_rng(0)
    weapon = rng.choice(["axe", "bow", "staff", "sword"], 120)
    speed = np.where(rng.random(120) < 0.1, np.nan, rng.random(120))
    columns = {"weapon": weapon, "speed": speed, "music": rng.random(120) < 0.5}
    return columns, np.where(np.isin(weapon, ["bow", "sword"]), "fun", "dull")


def test_every_kind_of_frame_gives_one_forest(playtest):
    columns, fun = playtest
    frames = [
        pl.DataFrame(columns),
        pl.DataFrame(columns).fill_nan(None).cast({"weapon": pl.Categorical}),
        pd.DataFrame(columns),
        pd.DataFrame(columns).astype({"weapon": "category"}),
        pd.DataFrame(columns).convert_dtypes(),
        pd.DataFrame(columns).astype(object),
    ]
    first, *others = (RandomForest(200, random_state=0).fit(frame, fun) for frame in frames)
    assert first.oob_score_ > 0.95
    assert first.feature_importances_ == pytest.approx([0.4, 0, 0], abs=0.1)
    assert list(first.feature_names_in_) == list(columns)
    for forest, frame in zip(others, frames[1:], strict=True):
        assert np.array_equal(forest.feature_importances_, first.feature_importances_)
        assert np.array_equal(first.predict_proba(frame), first.predict_proba(frames[0]))


def test_a_pickled_forest_codes_new_rows_by_their_labels(playtest):
    columns, fun = playtest
    fitted = RandomForest(200, random_state=0).fit(pd.DataFrame(columns), fun)
    forest = pickle.loads(pickle.dumps(fitted))
    weapon = pd.Categorical(["sword", "axe", "whip", None], categories=["whip", "sword", "axe"])
    new = pd.DataFrame({"weapon": weapon, "speed": [1e9, -1, np.nan, 0.5], "music": True})
    assert forest.predict(new)[:2].tolist() == ["fun", "dull"]
    assert np.array_equal(forest.predict_proba(new), fitted.predict_proba(new))


@pytest.mark.parametrize("rows", [300, 3000])
def test_one_seed_gives_one_forest_on_any_number_of_threads(rows):
    values = np.random.default_rng(0).random((rows, 4))
    labels, trees = values[:, 0] + values[:, 1] > 1, 600_000 // rows
    alone, shared, other = (
        RandomForest(trees, random_state=seed, n_jobs=jobs).fit(values, labels)
        for seed, jobs in ((0, None), (0, 2), (1, 2))
    )
    assert np.array_equal(alone.feature_importances_, shared.feature_importances_)
    assert np.array_equal(alone.predict_proba(values), shared.predict_proba(values))
    assert not np.array_equal(alone.feature_importances_, other.feature_importances_)


def test_ten_classes_are_told_apart_as_well_as_by_scikit_learn():
    values, digits = load_digits(return_X_y=True)
    ours, theirs = (
        forest(100, random_state=0).fit(values[::2], digits[::2]).score(values[1::2], digits[1::2])
        for forest in (RandomForest, RandomForestClassifier)
    )
    assert ours > theirs - 0.01 > 0.9


def test_groups_keep_a_players_rows_out_of_their_own_score():
    rng, players = np.random.default_rng(0), np.arange(400) // 5
    trait, fun = rng.random((80, 2))[players], rng.integers(2, size=80)[players]
    forest = RandomForest(200, random_state=0)
    assert forest.fit(trait, fun).oob_score_ > 0.95
    assert forest.fit(trait, fun, groups=[f"p{n}" for n in players]).oob_score_ < 0.65


@pytest.mark.parametrize(
    ("trees", "groups", "message"),
    [(0, None, "n_estimators"), (2.5, None, "n_estimators"), (5, [7, 7, 7], "one group")],
)
def test_bad_options_are_named(trees, groups, message):
    with pytest.raises(InputError, match=message):
        RandomForest(trees).fit([[0], [1], [2]], [0, 1, 0], groups)
