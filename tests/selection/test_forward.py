import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from whyfun import (
    EvolvedNetwork,
    ForwardSelection,
    InputError,
    NBest,
    RandomForest,
    RankNet,
    RankSVM,
)
from whyfun.selection.forward_search import grow, rank_singles


def pairs(count=150):
    """Features 1 and 3 matter, and feature 0 nearly copies feature 1."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((count, 2, 5))
    X[:, :, 0] = X[:, :, 1] + 0.2 * X[:, :, 0]
    fun = X[:, :, 1] + 0.7 * X[:, :, 3]
    return X, fun[:, 0] > fun[:, 1]


def test_the_search_stops_as_the_paper_does_and_shows_five_steps():
    worth = [0.0, 3.0, -1.0, 2.0, -0.5, -2.0, -3.0]

    def measure(subsets):
        return [sum(worth[feature] for feature in subset) for subset in subsets]

    path = grow(measure, rank_singles(measure, 7), 7, 5, while_rising=True)
    assert path.order == (1, 3, 0, 4, 2, 5, 6)
    assert (path.scores, path.kept) == ((3, 5, 5, 4.5, 3.5), 2)
    worth = [1.0] * 6 + [-1.0]
    assert grow(measure, rank_singles(measure, 7), 1, 5, while_rising=True).kept == 6


@pytest.mark.parametrize("learner", [None, RankNet(), RankSVM(), EvolvedNetwork(5, 100, 60)])
def test_forward_skips_the_copy_that_n_best_takes(learner):
    X, y = pairs()
    options = {"n_features_to_select": 2, "random_state": 0}
    assert 3 in ForwardSelection(learner, **options).fit(X, y).get_support(indices=True)
    best = NBest(learner, **options).fit(X, y)
    assert best.get_support(indices=True).tolist() == [0, 1]
    assert sorted(best.ranking_) == [1, 2, 3, 4, 5]
    np.testing.assert_array_equal(best.transform(X), X[:, :, :2])


def test_pairs_go_through_a_pipeline_as_arrays_or_frames():
    X, y = pairs()
    frames = tuple(pd.DataFrame(X[:, game], columns=list("abcde")) for game in (0, 1))
    for inputs in (X, frames):
        pipeline = make_pipeline(ForwardSelection(RankSVM(), random_state=0), RankSVM())
        assert pipeline.fit(inputs, y).score(inputs, y) > 0.95
    assert {"b", "d"} <= set(pipeline[0].get_feature_names_out())


def test_both_and_neither_pass_to_the_learner():
    X, y = pairs()
    answers = np.where(y, "A", "B").astype(object)
    answers[:6] = ["both", "neither"] * 3
    assert ForwardSelection(RankSVM(), random_state=0).fit(X, answers).ranking_[3] == 2


def test_threads_change_nothing():
    X, y = pairs(60)
    one, two = (ForwardSelection(random_state=1, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    np.testing.assert_array_equal(one.ranking_, two.ranking_)
    np.testing.assert_array_equal(one.subset_scores_, two.subset_scores_)


def test_agrees_with_scikit_learn_for_a_regressor():
    X = np.random.default_rng(0).standard_normal((90, 6))
    y = X @ [0, 3, 0, 0, 2, 1]
    ours = ForwardSelection(LinearRegression(), n_features_to_select=3).fit(X, y)
    theirs = SequentialFeatureSelector(LinearRegression(), n_features_to_select=3).fit(X, y)
    np.testing.assert_array_equal(ours.support_, theirs.support_)
    assert ours.ranking_[[1, 4, 5]].tolist() == [1, 2, 3]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("estimator", [RandomForest(20), LogisticRegression()])
def test_ratings_with_a_categorical_column(frame, estimator):
    rng = np.random.default_rng(0)
    weapons = rng.choice(["axe", "bow", "staff", "sword"], 80)
    X = frame({"speed": rng.random(80), "weapon": weapons.tolist()})
    selector = ForwardSelection(estimator, scoring="matthews_corrcoef", random_state=0)
    assert list(selector.fit_transform(X, weapons == "bow").columns) == ["weapon"]


def test_groups_stop_a_feature_from_naming_the_player():
    rng = np.random.default_rng(0)
    players = np.repeat(np.arange(60), 4)
    X, y = rng.random((60, 1))[players], (rng.random(60) < 0.5)[players]
    selector = NBest(RandomForest(20), random_state=0)
    assert selector.fit(X, y).single_scores_[0] > 0.85
    assert selector.fit(X, y, groups=players).single_scores_[0] < 0.7


@pytest.mark.parametrize(
    ("options", "groups", "message"),
    [({"cv": 1}, None, "cv is 1"), ({}, np.zeros(20), "one sample or group")],
)
def test_mistakes_are_named(options, groups, message):
    with pytest.raises(InputError, match=message):
        NBest(**options).fit(*pairs(20), groups=groups)


@parametrize_with_checks([ForwardSelection(RandomForest(3), cv=2), NBest(RandomForest(3), cv=2)])
def test_estimator_checks(estimator, check):
    check(estimator)
