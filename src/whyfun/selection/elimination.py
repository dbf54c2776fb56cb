"""Recursive feature elimination as a scikit-learn selector."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import is_regressor
from sklearn.svm import SVC
from sklearn.utils.validation import check_X_y

from whyfun.arrays import Floats, Ints
from whyfun.errors import InputError
from whyfun.learners.frames import read_classes, read_features, read_groups
from whyfun.learners.random_forest import RandomForest
from whyfun.selection.any_estimator import EstimatorEliminator
from whyfun.selection.eliminators import ForestEliminator, SvmEliminator, SvmSettings
from whyfun.selection.metrics import mcc
from whyfun.selection.ranking import (
    Eliminator,
    Table,
    average_ranking,
    first_peak,
    fold_scores,
    plan_passes,
    run_passes,
    subset_sizes,
)
from whyfun.selection.resampling import group_folds, rarest_class_groups
from whyfun.selection.selector import RankingSelector
from whyfun.work import Work

# Our solver holds the whole kernel matrix, 128 MB at this size. Beyond it, libsvm takes over.
MOST_DENSE_ROWS = 4000


class RecursiveElimination(RankingSelector):
    """Rank features by refitting an estimator and dropping the least important, step by step.

    A categorical column goes or stays as a whole. Every estimator but the forest is given
    standardised inputs, so that a feature's unit cannot change its rank.

    Parameters
    ----------
    estimator : estimator
        `whyfun.RandomForest`, ranked by out-of-bag permutation importance; an `SVC` with a
        "linear" or "rbf" kernel, ranked by the DJ of Guyon et al. (2002); or any estimator that
        has `coef_` or `feature_importances_`.
    n_features_to_select : int or None
        How many features to keep. None keeps the subset that `cv` chooses, or else half.
    step : int or float
        How many features to drop at once or, below 1, what share of those that remain.
    n_repeats : int
        The number of passes, whose ranks are averaged.
    bootstrap : bool
        Whether each pass runs on its own stratified bootstrap of whole groups.
    cv : int or None
        Score each subset size on this many stratified folds (fewer if a class is too rare), and
        keep the smallest subset at the peak.
    random_state : int, RandomState or None
        None takes the estimator's. One seed gives one ranking, whatever `n_jobs` is.
    n_jobs : int or None
        Threads, which share the passes, or the trees of a single one. None takes the estimator's.

    Attributes
    ----------
    ranking_ : (features,) array
        Each feature's rank, from 1 for the best. No two share a rank, kept or not.
    support_ : (features,) array
        Whether each feature is kept.
    n_features_ : int
        How many are kept.
    subset_sizes_, subset_scores_ : (sizes,) arrays
        With `cv`: the mean MCC over the folds (for a regressor, minus the squared error) at each
        size. The folds' rows also made the ranking, so these scores are optimistic.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> selector = RecursiveElimination(SVC(kernel="linear"), n_features_to_select=1)
    >>> selector.fit(X, X[:, 2] > 0).support_.tolist()
    [False, False, True, False]
    """

    def __init__(
        self,
        estimator: Any,
        *,
        n_features_to_select: int | None = None,
        step: float = 1,
        n_repeats: int = 1,
        bootstrap: bool = False,
        cv: int | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.step = step
        self.n_repeats = n_repeats
        self.bootstrap = bootstrap
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rank the features of X (rows, features), an array or a pandas or polars frame, for y.

        Rows with one value of `groups` (rows,), such as a player's sessions, stay together in
        every bootstrap, fold and tree's bag.
        """
        self._check_options()
        values, self.coding_ = read_features(self, X)
        rows, features = values.shape
        if is_regressor(self.estimator):
            targets, labels = check_X_y(values, y)[1].astype(float), np.zeros(rows, dtype=np.int64)
        else:
            classes, labels = read_classes(y, rows)
            if len(classes) < 2:
                raise InputError("y holds only one class. Ranking features takes at least two.")
            targets = classes[labels]
        table = Table(values, self.coding_.unordered, labels, read_groups(groups, rows))
        jobs = effective_n_jobs(self.n_jobs or getattr(self.estimator, "n_jobs", None))
        eliminator = _eliminator(self.estimator, table, targets, jobs if self.n_repeats == 1 else 1)

        rng, sizes = self._generator(), subset_sizes(features, self.step)
        batches = plan_passes(eliminator, sizes, self.n_repeats, self.bootstrap, rng)
        work = Work(jobs=min(jobs, len(batches)))
        order = average_ranking(work.map(run_passes, batches))

        kept = max(1, features // 2)
        if self.cv:
            self.subset_sizes_ = sizes[::-1].copy()
            self.subset_scores_ = _curve(eliminator, order, self.subset_sizes_, self.cv, rng)
            kept = self.subset_sizes_[first_peak(self.subset_scores_)]
        self._keep(order, self.n_features_to_select or kept)
        return self

    def _check_options(self) -> None:
        counts = [("n_repeats", self.n_repeats, 1)]
        if self.n_features_to_select is not None:
            counts.append(("n_features_to_select", self.n_features_to_select, 1))
        if self.cv is not None:
            counts.append(("cv", self.cv, 2))
        if isinstance(self.estimator, RandomForest):
            counts.append(("n_estimators", self.estimator.n_estimators, 1))
        for name, value, least in counts:
            if not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(f"{name} is {value!r}. Use a whole number from {least}.")
        if not (isinstance(self.step, Real) and self.step > 0):
            raise InputError(f"step is {self.step!r}. Use a whole number, or a share below 1.")


def _eliminator(estimator: Any, table: Table, targets: Any, jobs: int) -> Eliminator:
    if isinstance(estimator, RandomForest):
        return ForestEliminator.bind(table, estimator.n_estimators, jobs)
    if table.labels.max() == 1 and len(targets) <= MOST_DENSE_ROWS and _is_plain_svc(estimator):
        gamma = estimator.gamma if estimator.kernel == "rbf" else 0.0
        balanced = estimator.class_weight == "balanced"
        return SvmEliminator.bind(table, SvmSettings(estimator.C, gamma, balanced, estimator.tol))
    return EstimatorEliminator.bind(table, estimator, targets)


def _is_plain_svc(estimator: Any) -> bool:
    """Whether our solver honours every option. scikit-learn handles the rest, and bad values."""
    if type(estimator) is not SVC:
        return False
    gamma = 1.0 if estimator.gamma in ("scale", "auto") else estimator.gamma
    return (
        estimator.kernel in ("linear", "rbf")
        and estimator.class_weight in (None, "balanced")
        and estimator.max_iter == -1
        and all(
            isinstance(x, Real) and 0 < float(x) < np.inf
            for x in (estimator.C, estimator.tol, gamma)
        )
    )


def _curve(
    eliminator: Eliminator, order: Ints, sizes: Ints, most_folds: int, rng: np.random.Generator
) -> Floats:
    """(sizes,) The mean cross-validated score of each subset."""
    table = eliminator.table
    truth = eliminator.targets if isinstance(eliminator, EstimatorEliminator) else table.labels
    count = min(most_folds, rarest_class_groups(table.labels, table.groups, table.labels.max() + 1))
    if count < 2:
        raise InputError("cv needs each class in two rows or groups at least. Leave it as None.")
    classified = table.labels.any()
    folds = group_folds(table.labels if classified else truth, table.groups, count, rng)
    predicted = eliminator.held_out(order, sizes, folds, int(rng.integers(2**31)))
    if not classified:
        return np.asarray(-np.mean((predicted - truth) ** 2, axis=1))
    # Each class against the rest; with two classes, that is the usual MCC twice.
    scores = [fold_scores(mcc, truth == one, predicted == one, folds) for one in np.unique(truth)]
    return np.asarray(np.mean(scores, axis=(0, 2)))
