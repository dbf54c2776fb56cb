"""The Bug-Smasher paper's two selectors, for pairs and for ratings."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone, is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted, check_X_y, has_fit_parameter

from whyfun.arrays import Ints
from whyfun.errors import InputError
from whyfun.learners.encoding import Encoding
from whyfun.learners.frames import read_classes, read_features, read_groups
from whyfun.learners.preference import PreferenceLearner, is_frame_pair, read_answers, stack_games
from whyfun.learners.random_forest import RandomForest
from whyfun.learners.rank_net import RankNet
from whyfun.selection.forward_search import STEPS_SHOWN, Subset, grow, rank_singles
from whyfun.selection.resampling import group_folds
from whyfun.selection.selector import RankingSelector
from whyfun.work import Work

Take = Callable[[Ints, Subset], Any]
"""Some rows and features of X, as the estimator takes them."""


class _GrowingSelector(RankingSelector):
    greedy: ClassVar[bool]

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_features_to_select: int | None = None,
        cv: int = 3,
        scoring: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.cv = cv
        self.scoring = scoring
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rank the features of X: (rows, features), or pairs as a preference learner takes them.

        Rows with one value of `groups` (rows,), such as a player's answers, stay in one fold.
        """
        wanted = self.n_features_to_select
        for name, value, least in (("n_features_to_select", wanted, 1), ("cv", self.cv, 2)):
            valid = isinstance(value, Integral) and int(value) >= least
            if not (valid or (value is None and name != "cv")):
                raise InputError(f"{name} is {value!r}. Use a whole number from {least}.")
        pairs = isinstance(self.estimator, PreferenceLearner) or _holds_pairs(X)
        estimator = self.estimator
        if estimator is None:
            estimator = RankNet() if pairs else RandomForest(n_estimators=100)
        take, targets = self._read_pairs(X, y) if pairs else self._read_rows(X, y, estimator)
        groups, rng = read_groups(groups, len(targets)), self._generator()
        if groups.max() == 0:
            raise InputError("X holds one sample or group. Validation takes at least two.")
        folds = group_folds(np.unique(targets, return_inverse=True)[1], groups, self.cv, rng)
        seeds = rng.integers(2**31, size=folds.max() + 1).tolist()
        validate = partial(_validate, estimator, self.scoring, take, targets, groups)
        work = Work(jobs=effective_n_jobs(self.n_jobs))

        def measure(subsets: list[Subset]) -> list[float]:
            tasks = [(one, folds == k, seed) for one in subsets for k, seed in enumerate(seeds)]
            return list(np.reshape(work.map(validate, tasks), (len(subsets), -1)).mean(axis=1))

        singles = measure([(feature,) for feature in range(self.n_features_in_)])
        self.single_scores_ = np.array(singles)
        path = rank_singles(lambda _: singles, len(singles))
        breadth = len(singles) if self.greedy else 1
        path = grow(measure, path, breadth, wanted or STEPS_SHOWN, while_rising=not wanted)
        self.subset_scores_ = np.array(path.scores)
        self._keep(np.array(path.order), wanted or path.kept)
        return self

    def transform(self, X: Any) -> Any:
        """The kept features of rows or of pairs."""
        if not _holds_pairs(X):
            return super().transform(X)
        check_is_fitted(self)
        values = self.coding_.apply(self, stack_games(X))
        return _take_pairs(X, np.arange(len(values) // 2), tuple(np.flatnonzero(self.support_)))

    def _read_pairs(self, X: Any, y: Any) -> tuple[Take, Any]:
        values, self.coding_ = read_features(self, stack_games(X))
        X = X if is_frame_pair(X) else np.asarray(X)
        read_answers(y, len(values) // 2)
        y = np.asarray(y)
        return partial(_take_pairs, X), y.astype(str) if y.dtype == object else y

    def _read_rows(self, X: Any, y: Any, estimator: Any) -> tuple[Take, Any]:
        values, self.coding_ = read_features(self, X)
        if is_regressor(estimator):
            targets = check_X_y(values, y)[1].astype(float)
        else:
            classes, labels = read_classes(y, len(values))
            if len(classes) < 2:
                raise InputError("y holds only one class. Ranking features takes at least two.")
            targets = classes[labels]
        if isinstance(estimator, RandomForest):
            return partial(_take_rows, X if self.coding_.unordered.any() else values), targets
        encoding = Encoding.fit(values, self.coding_.unordered)
        return partial(_take_encoded, encoding, encoding.apply(values)), targets


class ForwardSelection(_GrowingSelector):
    """Add, step by step, the feature that raises the cross-validated score most.

    Parameters
    ----------
    estimator : estimator or None
        A preference learner for pairs; for rows, `RandomForest`, or any classifier or regressor,
        which is given standardised, one-hot columns. None is `RankNet` or `RandomForest`.
    n_features_to_select : int or None
        None keeps the features before the first that does not raise the score. The search still
        takes five steps, to show what follows.
    cv : int
        The number of stratified folds.
    scoring : str, callable or None
        As in scikit-learn; None is the estimator's `score`.
    random_state : int, RandomState or None
        None takes the estimator's. One seed gives one ranking, whatever `n_jobs` is.
    n_jobs : int or None
        Threads.

    Attributes
    ----------
    ranking_ : (features,) array
        Each feature's rank, from 1 for the first added. Those never added follow, by the score
        of their last trial.
    support_, n_features_ : (features,) array, int
        Whether each feature is kept, and how many are.
    single_scores_, subset_scores_ : (features,) and (steps,) arrays
        The score of each feature alone, and after each step. The same folds chose the features,
        so these scores are optimistic.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((90, 2, 4))
    >>> selector = ForwardSelection(n_features_to_select=1, random_state=0)
    >>> selector.fit(X, X[:, 0, 2] > X[:, 1, 2]).support_.tolist()
    [False, False, True, False]
    """

    greedy = True


class NBest(_GrowingSelector):
    """Add features in the order of their scores alone. Otherwise as `ForwardSelection`.

    >>> X = np.random.default_rng(0).random((90, 2, 4))
    >>> int(NBest(random_state=0).fit(X, X[:, 0, 2] > X[:, 1, 2]).ranking_[2])
    1
    """

    greedy = False


def _validate(
    estimator: Any,
    scoring: Any,
    take: Take,
    targets: Any,
    groups: Ints,
    subset: Subset,
    held_out: Any,
    seed: int,
) -> float:
    train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    model = clone(estimator)
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    if not isinstance(model, PreferenceLearner) and len(np.unique(targets[train])) == 1:
        # The rare class is all in the held-out fold, and most classifiers refuse a single one.
        model = model if is_regressor(model) else DummyClassifier()
    extra = {"groups": groups[train]} if has_fit_parameter(model, "groups") else {}
    model.fit(take(train, subset), targets[train], **extra)
    return float(check_scoring(model, scoring)(model, take(test, subset), targets[test]))


def _holds_pairs(X: Any) -> bool:
    return is_frame_pair(X) or len(X.shape if hasattr(X, "shape") else np.asarray(X).shape) == 3


def _take_rows(X: Any, rows: Ints, subset: Subset) -> Any:
    return _safe_indexing(_safe_indexing(X, [int(place) for place in subset], axis=1), rows)


def _take_pairs(X: Any, rows: Ints, subset: Subset) -> Any:
    if is_frame_pair(X):
        return tuple(_take_rows(games, rows, subset) for games in X)
    return np.asarray(X)[:, :, subset][rows]


def _take_encoded(encoding: Encoding, columns: Any, rows: Ints, subset: Subset) -> Any:
    return columns[np.ix_(rows, encoding.columns(subset))]
