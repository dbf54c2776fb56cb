"""The forest and the SVMs, as recursive elimination uses them."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from whyfun.arrays import Bools, Floats, Ints
from whyfun.learners import forest
from whyfun.learners.encoding import Encoding
from whyfun.learners.svm_solver import fill_gram, radial_widths, refit_losses, solve, solve_each
from whyfun.selection.ranking import Table, eliminate_by


@dataclass(frozen=True, eq=False)
class ForestEliminator:
    """Ranks by out-of-bag permutation importance.

    It predicts the class whose share of the votes most exceeds its share of the training rows,
    since a plain majority would never predict a rare answer.
    """

    batch: ClassVar[int] = 1

    table: Table
    trees: int
    columns: forest.Columns
    jobs: int
    """Threads within a pass."""

    @classmethod
    def bind(cls, table: Table, trees: int, jobs: int = 1) -> Self:
        return cls(table, trees, forest.prepare(table.values, table.unordered), jobs)

    def eliminate(self, counts: Ints, sizes: Ints, seeds: Ints) -> Ints:
        table, rows = self.table, np.arange(counts.shape[1])
        return np.array(
            [
                forest.eliminate(
                    self.columns,
                    table.labels,
                    table.groups,
                    np.repeat(rows, copies),
                    trees=self.trees,
                    seed=int(seed),
                    sizes=sizes,
                    jobs=self.jobs,
                )
                for copies, seed in zip(counts, seeds, strict=True)
            ]
        )

    def held_out(self, ranking: Ints, sizes: Ints, folds: Ints, seed: int) -> Ints:
        predicted = np.empty((len(sizes), len(folds)), dtype=np.int64)
        for fold in range(folds.max() + 1):
            test = folds == fold
            predicted[:, test] = self._vote(test, ranking, sizes, seed + fold)
        return predicted

    def predict(self, subset: Ints, values: Floats, seed: int) -> Ints:
        """(new rows,) The classes of `values`, from all training rows and these features."""
        table, padding = self.table, (0, len(values))
        both = Table(
            np.concatenate([table.values[:, subset], values[:, subset]]),
            table.unordered[subset],
            np.pad(table.labels, padding),
            np.pad(table.groups, padding),
        )
        test = np.arange(len(both.labels)) >= len(table.labels)
        everything = np.arange(len(subset))
        votes = self.bind(both, self.trees)._vote(test, everything, everything[-1:] + 1, seed)
        return np.asarray(votes[0])

    def _vote(self, test: Bools, ranking: Ints, sizes: Ints, seed: int) -> Ints:
        labels = self.table.labels
        votes = forest.nested_votes(
            self.columns,
            labels,
            self.table.groups,
            np.flatnonzero(~test),
            np.flatnonzero(test),
            ranking,
            sizes,
            trees=self.trees,
            seed=seed,
        )
        rows = np.bincount(labels[~test], minlength=votes.shape[2])
        return np.asarray(np.argmax(votes / np.maximum(rows, 1), axis=2))


@dataclass(frozen=True)
class SvmSettings:
    """An SVM's options, with the meanings that they have in scikit-learn's `SVC`."""

    C: float
    gamma: float | Literal["scale", "auto"]
    """0 for the linear kernel."""
    balanced: bool = True
    """Whether each class weighs the same in all."""
    tolerance: float = 1e-3


@dataclass(frozen=True, eq=False)
class SvmEliminator:
    """Ranks by DJ, on standardised columns and two classes. Memory grows with rows squared."""

    batch: ClassVar[int] = 10

    table: Table
    settings: SvmSettings
    encoding: Encoding
    columns: Floats
    """(columns, rows)"""
    variances: Floats

    @classmethod
    def bind(cls, table: Table, settings: SvmSettings) -> Self:
        encoding = Encoding.fit(table.values, table.unordered)
        columns = encoding.apply(table.values).T.copy()
        return cls(table, settings, encoding, columns, columns.var(axis=1))

    def eliminate(self, counts: Ints, sizes: Ints, seeds: Ints) -> Ints:
        # Copies of a row act as one row with a larger C.
        signs, limits, betas = self._signs(), self._limits(counts), np.zeros(counts.shape)
        owners, tolerance = self.encoding.owners, self.settings.tolerance

        def losses(alive: Bools) -> Floats:
            gammas = radial_widths(self.settings.gamma, self.variances, alive[:, owners])
            return refit_losses(
                self.columns, owners, signs, limits, gammas, tolerance, alive, betas
            )

        return eliminate_by(losses, sizes, seeds)

    def held_out(self, ranking: Ints, sizes: Ints, folds: Ints, seed: int) -> Ints:
        limits = self._limits(folds != np.arange(folds.max() + 1)[:, None])
        signs, betas, rows = self._signs(), np.zeros(limits.shape), np.arange(len(folds))
        predicted = np.empty((len(sizes), len(folds)), dtype=np.int64)
        for place, size in enumerate(sizes):
            gram = self._gram(ranking[:size], self.columns)
            decisions = solve_each(gram, signs, limits, self.settings.tolerance, betas)
            predicted[place] = decisions[folds, rows] > 0
        return predicted

    def predict(self, subset: Ints, values: Floats, seed: int) -> Ints:
        """(new rows,) The classes of `values`, from all training rows and these features."""
        rows = len(self.table.labels)
        limits, beta = self._limits(np.ones((1, rows), dtype=bool))[0], np.zeros(rows)
        gram = self._gram(subset, self.columns)
        intercept = solve(
            gram, self._signs(), limits, self.settings.tolerance, beta, np.empty(rows)
        )
        decisions = self._gram(subset, self.encoding.apply(values).T) @ beta + intercept
        return (decisions > 0).astype(np.int64)

    def _signs(self) -> Floats:
        return 2.0 * self.table.labels - 1

    def _limits(self, counts: Ints | Bools) -> Floats:
        """(fits, rows) Each row's C, in fits that count it this often."""
        limits = float(self.settings.C) * counts
        if self.settings.balanced:
            labels = self.table.labels
            high = counts @ labels / counts.sum(axis=1)
            shares = np.where(labels, high[:, None], 1 - high[:, None])
            np.divide(limits, 2 * shares, out=limits, where=shares > 0)
        return np.ascontiguousarray(limits)

    def _gram(self, subset: Ints, left: Floats) -> Floats:
        """The kernel, on these features, between the rows of `left` and the training rows."""
        used = np.zeros(len(self.table.unordered), dtype=bool)
        used[subset] = True
        used = used[self.encoding.owners]
        gram = np.empty((left.shape[1], self.columns.shape[1]))
        (gamma,) = radial_widths(self.settings.gamma, self.variances, used[None])
        fill_gram(np.ascontiguousarray(left[used]), self.columns[used], gamma, gram)
        return gram
