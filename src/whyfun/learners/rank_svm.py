"""A support vector machine that ranks."""

from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dposv, dpstrf

from whyfun.arrays import Floats
from whyfun.errors import InputError
from whyfun.learners.preference import Contrasts, PreferenceLearner

LANDMARKS = 300
OFFSET_SIZE = 10.0
"""Offsets enter as columns this large, which all but frees them from the penalty."""
CHUNK = 4096


class RankSVM(PreferenceLearner):
    """The utility with the widest margin between winners and losers (Herbrich et al., 1999).

    Minimises ½‖w‖² + `C` × Σ (squared hinge loss) by Newton's method, on standardised inputs.
    `kernel` is "linear" or "radial" (also spelled "rbf"), exp(-`gamma` × squared distance), where
    `gamma` defaults to 1 / (2 × features). The radial kernel is exact up to 300 pairs; past
    that, 300 drawn at random span it.

    Fitted: `order_effect_`, and `coef_`: for the linear kernel, the weight of each standardised
    column.

    >>> X = np.random.default_rng(0).random((100, 2, 3))
    >>> int(RankSVM().fit(X, X[:, 0, 2] > X[:, 1, 2]).coef_.argmax())
    2
    """

    def __init__(
        self,
        kernel: Literal["linear", "radial", "rbf"] = "linear",
        C: float = 1.0,
        gamma: float | None = None,
        *,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, contrasts: Contrasts, rng: np.random.Generator) -> None:
        if self.kernel not in ("linear", "radial", "rbf"):
            raise InputError(f'kernel is {self.kernel!r}. Give "linear" or "radial".')
        self._require("C", 1e-9, 1e9)
        if self.kernel == "linear":
            self.coef_ = self._fit_weights(contrasts.combine(contrasts.games), contrasts)
            return
        if self.gamma is not None:
            self._require("gamma", 1e-9, 1e9)
        self.gamma_ = self.gamma or 0.5 / float(self.encoding_.owners[-1] + 1)
        shuffled = contrasts.take(rng.permutation(len(contrasts)))
        landmarks = shuffled.take(slice(LANDMARKS))
        gram = landmarks.combine(self._similarity(landmarks.games, landmarks))
        # Pivoting drops the landmarks that the others already span.
        factor, pivots, rank, _ = dpstrf(gram, lower=True, tol=1e-8)
        factor, self.landmarks_ = np.tril(factor[:, :rank]), landmarks.take(pivots[:rank] - 1)
        solve = partial(solve_triangular, factor[:rank], lower=True, check_finite=False)
        design = np.empty((len(shuffled), rank))
        design[pivots - 1] = factor
        for start in range(LANDMARKS, len(design), CHUNK):
            part = shuffled.take(slice(start, start + CHUNK))
            similarity = part.combine(self._similarity(part.games, self.landmarks_))
            design[start : start + CHUNK] = solve(similarity.T).T
        self.dual_coef_ = solve(self._fit_weights(design, shuffled), trans="T")

    def _utility(self, columns: Floats) -> Floats:
        if self.kernel == "linear":
            return np.asarray(columns @ self.coef_)
        parts = np.split(columns, range(CHUNK, len(columns), CHUNK))
        return np.concatenate(
            [self._similarity(part, self.landmarks_) @ self.dual_coef_ for part in parts]
        )

    def _similarity(self, games: Floats, landmarks: Contrasts) -> Floats:
        """From (..., columns) to (..., landmarks): the kernel with each contrast of two games."""
        flat = games.reshape(-1, games.shape[-1])
        lengths, near = np.sum(flat**2, axis=1, keepdims=True), []
        for side in landmarks.games.swapaxes(0, 1):
            exponent = flat @ (2 * self.gamma_ * side.T)
            exponent -= self.gamma_ * lengths
            exponent -= self.gamma_ * np.sum(side**2, axis=1)
            near.append(np.exp(exponent, out=exponent))
        near[1] *= landmarks.signs
        near[0] += near[1]
        return np.asarray(near[0].reshape(*games.shape[:-1], len(landmarks)))

    def _fit_weights(self, design: Floats, contrasts: Contrasts) -> Floats:
        design = np.column_stack([design, OFFSET_SIZE * contrasts.offsets()])
        weights = minimise_squared_hinge(design, contrasts.targets, self.C)
        self.order_effect_ = float(OFFSET_SIZE * weights[-2])
        return weights[:-2]


def minimise_squared_hinge(design: Floats, targets: Floats, C: float) -> Floats:
    """The weights with the least penalised loss. A target of 0.5 is half a win and half a loss."""

    def objective(weights: Floats, leads: Floats) -> float:
        short, over = np.maximum(1 - leads, 0), np.maximum(1 + leads, 0)
        return float(weights @ weights / 2 + C * (targets @ short**2 + (1 - targets) @ over**2))

    weights, leads = np.zeros(design.shape[1]), np.zeros(len(design))
    ridge, lowest = np.eye(len(weights)) / (2 * C), objective(weights, leads)
    for _ in range(100):
        # The loss is a plain sum of squares over the rows that lie inside the margin.
        wins, losses = targets * (leads < 1), (1 - targets) * (leads > -1)
        rows = np.flatnonzero(wins + losses)
        inside = design.take(rows, axis=0)
        inside *= np.sqrt(wins + losses)[rows, None]
        step = dposv(inside.T @ inside + ridge, (wins - losses) @ design)[1] - weights
        shift, size = design @ step, 1.0
        while (value := objective(weights + size * step, leads + size * shift)) > lowest:
            size /= 2
        weights, leads = weights + size * step, leads + size * shift
        if value > lowest * (1 - 1e-7):
            break
        lowest = value
    return weights
