"""The random forest as a scikit-learn classifier."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from whyfun.arrays import Floats
from whyfun.errors import InputError
from whyfun.learners import forest
from whyfun.learners.frames import Coding, read_classes, read_features, read_groups


class RandomForest(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Breiman's random forest, with categorical splits and out-of-bag permutation importance.

    Trees are unpruned, and try floor(√features) candidates at each node.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    random_state : int, RandomState or None
        One seed gives one forest, whatever `n_jobs` is.
    n_jobs : int or None
        Threads. None is one, unless a joblib context says otherwise, and -1 is all cores.

    Attributes
    ----------
    feature_importances_ : (features,) array
        The mean loss of a tree's out-of-bag accuracy when the feature is permuted. It is not
        rescaled: 0.05 is five points of accuracy, and a useless feature may fall below 0.
    oob_score_ : float
        The accuracy of each row's vote among the trees that never saw its group.
    classes_ : (classes,) array
        The sorted labels, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> import polars as pl
    >>> X = pl.DataFrame({"weapon": ["bow", "axe", "staff", "sword"] * 10, "speed": range(40)})
    >>> forest = RandomForest(random_state=0).fit(X, X["weapon"] == "bow")
    >>> X.columns[forest.feature_importances_.argmax()]
    'weapon'
    """

    classes_: Any
    coding_: Coding
    forest_: forest.Forest

    def __init__(
        self, n_estimators: int = 1000, *, random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Grow the trees on X (rows, features) and the classes y (rows,).

        X is an array or a pandas or polars frame, and may have gaps. Rows with one value of
        `groups` (rows,), such as a player's sessions, enter and leave each tree's bag together.
        """
        if not isinstance(self.n_estimators, Integral) or self.n_estimators < 1:
            raise InputError(f"n_estimators is {self.n_estimators!r}. Use a whole number from 1.")
        values, self.coding_ = read_features(self, X)
        self.classes_, labels = read_classes(y, len(values))
        numbers = read_groups(groups, len(values))
        if groups is not None and not numbers.any():
            raise InputError(
                "All rows are in one group, so none could be left out of a tree's bag. "
                "Give each player a group of their own, or leave `groups` out."
            )
        self.forest_ = forest.fit(
            forest.prepare(values, self.coding_.unordered),
            labels,
            numbers,
            trees=self.n_estimators,
            seed=check_random_state(self.random_state).randint(2**31 - 1),
            jobs=self.n_jobs,
        )
        self.feature_importances_ = self.forest_.importances
        self.oob_score_ = self.forest_.accuracy
        return self

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes) The share of trees that vote for each class."""
        check_is_fitted(self)
        votes = self.forest_.votes(self.coding_.apply(self, X), self.n_jobs)
        return votes[:, : len(self.classes_)]

    def predict(self, X: Any) -> Any:
        """(rows,) The class with most votes."""
        winners = np.argmax(self.predict_proba(X), axis=1)
        return self.classes_[winners]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
