"""What every selector offers once it has ranked the features."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from whyfun.arrays import Bools, Ints
from whyfun.learners.frames import Coding


class RankingSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn selector that keeps the head of a ranking."""

    estimator: Any
    random_state: Any
    coding_: Coding

    def transform(self, X: Any) -> Any:
        """The kept columns: an array, or a frame if that is needed to keep columns categorical."""
        check_is_fitted(self)
        if not hasattr(X, "columns") or all(codes is None for codes in self.coding_.codes):
            return super().transform(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return X[[name for name, kept in zip(X.columns, self.support_, strict=True) if kept]]

    def _generator(self) -> np.random.Generator:
        """Seeded by the selector's `random_state`, or else the estimator's."""
        state = self.random_state
        state = getattr(self.estimator, "random_state", None) if state is None else state
        return np.random.default_rng(check_random_state(state).randint(2**31 - 1))

    def _keep(self, order: Ints, count: int) -> None:
        """Record the features' `order`, best first, and keep the first `count`."""
        self.n_features_ = int(min(count, len(order)))
        self.ranking_ = np.argsort(order) + 1
        self.support_: Bools = self.ranking_ <= self.n_features_

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags
