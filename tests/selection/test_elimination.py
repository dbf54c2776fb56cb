import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from tests.selection.naive import naive_ranks
from whyfun import InputError, RandomForest, RecursiveElimination
from whyfun.learners.encoding import Encoding
from whyfun.selection import elimination

OURS = [RandomForest(50), SVC(kernel="linear"), SVC(kernel="rbf")]


def planted(seed, rows=60, features=8):
    rng = np.random.default_rng(seed)
    X = scale(rng.normal(size=(rows, features)))
    return X, X[:, 2] - X[:, 5] + 0.5 * rng.normal(size=rows) > 0.3


def weapons(rows=90):
    rng = np.random.default_rng(0)
    weapon = rng.choice(["axe", "bow", "staff", "sword"], rows)
    columns = {"speed": rng.random(rows), "weapon": weapon, "size": rng.normal(size=rows)}
    return columns, (weapon == "bow") ^ (rng.random(rows) < 0.05)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator", [RandomForest(10), SVC(kernel="linear"), SVC(), Ridge()], ids=repr
)
def test_scikit_learns_estimator_checks(estimator):
    check_estimator(RecursiveElimination(estimator))


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "linear"},
        {"kernel": "linear", "C": 0.05, "class_weight": "balanced"},
        {"kernel": "rbf"},
        {"kernel": "rbf", "C": 4, "gamma": 0.05, "class_weight": "balanced"},
    ],
    ids=str,
)
@pytest.mark.parametrize("solver", ["ours", "libsvm"])
def test_svm_rankings_match_the_naive_version(options, solver, monkeypatch):
    if solver == "libsvm":
        monkeypatch.setattr(elimination, "MOST_DENSE_ROWS", 0)
    svc = SVC(tol=1e-6, **options)
    for seed in range(3):
        X, y = planted(seed)
        assert (
            RecursiveElimination(svc).fit(X, y).ranking_.tolist() == naive_ranks(svc, X, y).tolist()
        )


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_categorical_column_goes_as_a_whole_as_in_the_naive_version(kernel):
    codes = np.random.default_rng(1).integers(4, size=(80, 5))
    y, svc = (codes[:, 3] == 1) | (codes[:, 0] + codes[:, 1] == 2), SVC(kernel=kernel, tol=1e-6)
    encoding = Encoding.fit(codes.astype(float), np.ones(5, dtype=bool))
    expected = naive_ranks(svc, encoding.apply(codes.astype(float)), y, encoding.owners)
    ours = RecursiveElimination(svc).fit(pd.DataFrame(codes).astype("category"), y)
    assert ours.ranking_.tolist() == expected.tolist()


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), Ridge(), SVC(kernel="linear")], ids=repr
)
def test_three_classes_and_other_estimators_match_scikit_learns_elimination(estimator):
    X, _ = planted(0)
    y = np.digitize(X[:, 2] + X[:, 4], [-0.5, 0.5])
    theirs = RFE(estimator, n_features_to_select=1).fit(X, y)
    assert RecursiveElimination(estimator).fit(X, y).ranking_.tolist() == theirs.ranking_.tolist()


@pytest.mark.parametrize("estimator", [*OURS, ExtraTreesClassifier(10), Ridge()], ids=repr)
def test_subset_scoring_keeps_the_planted_features(estimator):
    X, y = planted(1, rows=150, features=6)
    selector = RecursiveElimination(estimator, cv=3, random_state=0).fit(X, y)
    assert sorted(selector.ranking_[[2, 5]]) == [1, 2]
    assert selector.subset_sizes_.tolist() == [1, 2, 3, 4, 5, 6]
    assert selector.n_features_ == selector.subset_scores_.argmax() + 1 >= 2
    np.testing.assert_array_equal(selector.transform(X), X[:, selector.support_])


def test_a_radial_svm_finds_a_ring_of_three_classes():
    X, _ = planted(0, rows=200)
    y = np.array(["near", "middle", "far"])[np.digitize(np.hypot(X[:, 1], X[:, 6]), [0.9, 1.5])]
    selector = RecursiveElimination(SVC(), n_features_to_select=2).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [1, 6]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("estimator", OURS, ids=repr)
def test_a_frame_keeps_its_categories_through_a_pipeline(frame, estimator):
    columns, y = weapons()
    selector = RecursiveElimination(estimator, n_features_to_select=1, random_state=0)
    pipeline = make_pipeline(selector, RandomForest(20, random_state=0)).fit(frame(columns), y)
    assert selector.get_feature_names_out().tolist() == ["weapon"]
    assert pipeline.score(frame(columns), y) > 0.85


@pytest.mark.parametrize("estimator", OURS, ids=repr)
def test_neither_units_nor_workers_change_the_ranking(estimator):
    X, y = planted(0)
    options = {"n_repeats": 12, "bootstrap": True, "step": 0.3, "random_state": 3}
    groups = np.arange(len(X)) // 3
    one = RecursiveElimination(estimator, **options).fit(X, y, groups)
    two = RecursiveElimination(estimator, n_jobs=2, **options).fit(
        X * 8.0 ** np.arange(8), y, groups
    )
    assert one.ranking_.tolist() == two.ranking_.tolist()
    assert sorted(one.ranking_) == list(range(1, 9)) and one.support_.sum() == 4


def test_the_estimators_seed_is_enough():
    X, y = planted(0)
    selector = RecursiveElimination(RandomForest(5, random_state=0))
    assert selector.fit(X, y).ranking_.tolist() == selector.fit(X, y).ranking_.tolist()


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (RecursiveElimination(KNeighborsClassifier()), "does not weigh"),
        (RecursiveElimination(SVC(kernel="poly")), "does not weigh"),
        (RecursiveElimination(SVC(), step=0), "step is 0"),
        (RecursiveElimination(SVC(), n_repeats=0.5), "n_repeats is 0.5"),
        (RecursiveElimination(SVC(), cv=1), "cv is 1"),
        (RecursiveElimination(RandomForest(0)), "n_estimators is 0"),
    ],
)
def test_a_bad_option_is_named(selector, message):
    with pytest.raises(InputError, match=message):
        selector.fit(*planted(0))
