"""Recursive elimination with a scikit-learn estimator that has no compiled counterpart here."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.svm import SVC

from whyfun.arrays import Bools, Floats, Ints
from whyfun.errors import InputError
from whyfun.learners.encoding import Encoding
from whyfun.learners.svm_solver import add_losses, radial_widths
from whyfun.selection.ranking import Table, eliminate_by


@dataclass(frozen=True, eq=False)
class EstimatorEliminator:
    """Ranks by `coef_` squared, `feature_importances_` or DJ, summed over a feature's columns."""

    batch: ClassVar[int] = 1

    table: Table
    estimator: Any
    targets: Any
    """(rows,) What the estimator is fitted to: the user's own classes, or numbers."""
    encoding: Encoding
    inputs: Floats
    """(rows, columns) Standardised."""

    @classmethod
    def bind(cls, table: Table, estimator: Any, targets: Any) -> Self:
        encoding = Encoding.fit(table.values, table.unordered)
        return cls(table, estimator, targets, encoding, encoding.apply(table.values))

    def eliminate(self, counts: Ints, sizes: Ints, seeds: Ints) -> Ints:
        def importances(alive: Bools) -> Floats:
            return np.array([self._weigh(*run) for run in zip(alive, counts, seeds, strict=True)])

        return eliminate_by(importances, sizes, seeds)

    def held_out(self, ranking: Ints, sizes: Ints, folds: Ints, seed: int) -> Any:
        """As for any eliminator, but in the terms of `targets`."""
        predicted = np.tile(self.targets, (len(sizes), 1))
        for place, size in enumerate(sizes):
            inputs = self.inputs[:, self.encoding.columns(ranking[:size])]
            for fold in range(folds.max() + 1):
                test = folds == fold
                model = self._fit(inputs[~test], self.targets[~test], seed)
                predicted[place, test] = model.predict(inputs[test])
        return predicted

    def _fit(self, inputs: Floats, targets: Any, seed: int) -> Any:
        model = clone(self.estimator)
        if "random_state" in model.get_params():
            model.set_params(random_state=int(seed))
        return model.fit(inputs, targets)

    def _weigh(self, alive: Bools, counts: Ints, seed: int) -> Floats:
        used = alive[self.encoding.owners]
        owners, inputs = self.encoding.owners[used], np.repeat(self.inputs[:, used], counts, axis=0)
        model = self._fit(inputs, np.repeat(self.targets, counts), seed)
        if isinstance(model, SVC) and model.kernel == "rbf":
            (gamma,) = radial_widths(model.gamma, inputs.var(axis=0), used[None, used])
            return _radial_losses(model, owners, gamma, len(alive))
        if hasattr(model, "coef_"):
            weights = np.sum(np.atleast_2d(model.coef_) ** 2, axis=0)
        elif hasattr(model, "feature_importances_"):
            weights = model.feature_importances_
        else:
            raise InputError(
                f"{self.estimator!r} does not weigh its features. Use whyfun.RandomForest, an SVC "
                'with kernel "linear" or "rbf", or an estimator with coef_ or feature_importances_.'
            )
        return np.asarray(np.bincount(owners, weights, minlength=len(alive)), dtype=float)


def _radial_losses(model: Any, owners: Ints, gamma: float, features: int) -> Floats:
    """DJ, summed over the machines that libsvm fits for each two classes."""
    classes = np.repeat(np.arange(len(model.n_support_)), model.n_support_)
    columns, losses = model.support_vectors_.T.copy(), np.zeros(features)
    for low, high in combinations(range(len(model.n_support_)), 2):
        beta = np.where(classes == low, model.dual_coef_[high - 1], 0.0)
        beta += np.where(classes == high, model.dual_coef_[low], 0.0)
        add_losses(columns, owners, beta, gamma, losses)
    return losses
