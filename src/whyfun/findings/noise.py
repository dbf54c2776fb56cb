"""What answers share besides the features: a baseline, order, the player and the variant."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from whyfun.arrays import Floats, Ints

CHUNK_ROWS = 2048
MOST_VARIANT_EFFECTS = 600


@dataclass(frozen=True, eq=False)
class Noise:
    """Generalised least squares with random intercepts, for rows sorted by block.

    A block is a player or a group. Controls have no prior, and variants a normal one.
    """

    starts: Ints
    """The first row of each block, and then the number of rows."""
    block_ratio: float
    """The variance of a block's intercept over that of a single answer."""
    controls: Floats
    """(rows, controls) Orthonormal."""
    absorbed: Any
    """(rows, columns) The controls and then the variants' indicators; sparse if there are any."""
    inverse: Floats
    variant_ratio: float = 0.0

    def weigh(self, columns: Floats) -> Floats:
        """Multiply (rows, columns) by the precision of the noise."""
        weighed = self._weigh_blocks(columns, self.starts)
        shared = self.absorbed @ (self.inverse @ (self.absorbed.T @ weighed))
        return np.asarray(weighed - self._weigh_blocks(shared, self.starts))

    def block_information(self, columns: Floats) -> Floats:
        """(columns,) Each centred column's information, were there no variants."""
        return np.asarray(np.sum(columns * self._weigh_blocks(columns, self.starts), axis=0))

    def centre(self, columns: Floats) -> Floats:
        """Take the controls out of (rows, columns)."""
        return columns - self.controls @ (self.controls.T @ columns)

    def gram(self, build: Callable[[slice], Floats]) -> Floats:
        """`X.T @ weigh(X)`, for an X that is built a few rows at a time."""
        gram, shared = np.zeros(()), np.zeros(())
        for starts in self._chunks():
            rows = slice(starts[0], starts[-1])
            columns = build(rows)
            weighed = self._weigh_blocks(columns, starts - starts[0])
            gram, shared = gram + columns.T @ weighed, shared + self.absorbed[rows].T @ weighed
        return np.asarray(gram - shared.T @ self.inverse @ shared)

    def with_variants(self, indicators: sparse.csr_array, answers: Floats, leads: Floats) -> Self:
        """Add an intercept for each variant, as variable as the parameters' `leads` leave it."""
        commonest = np.argsort(-abs(indicators).sum(axis=0), kind="stable")[:MOST_VARIANT_EFFECTS]
        indicators = indicators[:, commonest]
        absorbed = sparse.hstack([self.controls, indicators], format="csr")
        gram = self._own_gram(absorbed)
        own = slice(self.controls.shape[1], None)

        rest = np.column_stack([answers, leads])
        weighed = self.weigh(rest)
        cross = indicators.T @ weighed
        variants = gram[own, own] - gram[own, : own.start] @ self.inverse @ gram[: own.start, own]
        joint = np.block([[variants, cross], [cross.T, rest.T @ weighed]])
        ratio = _variant_ratio(joint, len(commonest), len(answers))

        gram[own, own] += np.eye(len(commonest)) / ratio
        inverse = np.asarray(np.linalg.inv(gram), dtype=float)
        return replace(self, absorbed=absorbed, inverse=inverse, variant_ratio=ratio)

    def _own_gram(self, absorbed: sparse.csr_array) -> Floats:
        sizes = np.diff(self.starts)
        rows = np.arange(self.starts[-1])
        totals = sparse.csr_array((np.ones(len(rows)), rows, self.starts)) @ absorbed
        shrink = sparse.diags_array(self.block_ratio / (1 + self.block_ratio * sizes))
        return np.asarray((absorbed.T @ absorbed - totals.T @ shrink @ totals).toarray())

    def _weigh_blocks(self, columns: Floats, starts: Ints) -> Floats:
        if self.block_ratio == 0:
            return columns
        sizes = np.diff(starts)
        shrink = self.block_ratio / (1 + self.block_ratio * sizes)
        totals = np.add.reduceat(columns, starts[:-1], axis=0)
        return np.asarray(columns - np.repeat((totals.T * shrink).T, sizes, axis=0))

    def _chunks(self) -> Iterator[Ints]:
        """The block starts of each chunk of rows, with its end."""
        marks = np.searchsorted(self.starts, np.arange(0, self.starts[-1], CHUNK_ROWS))
        edges = np.unique(np.append(marks, len(self.starts) - 1))
        return (self.starts[a : b + 1] for a, b in pairwise(edges))


def make_noise(blocks: Ints, controls: Floats, answers: Floats) -> Noise:
    """Estimate how alike a block's answers are, without looking at any feature."""
    starts = np.concatenate([[0], np.flatnonzero(np.diff(blocks)) + 1, [len(blocks)]])
    directions, strengths, _ = np.linalg.svd(controls, full_matrices=False)
    controls = np.ascontiguousarray(directions[:, strengths > 1e-8 * strengths[0]])
    ratio = _block_ratio(starts, answers - controls @ (controls.T @ answers))
    noise = Noise(starts, ratio, controls, controls, np.eye(controls.shape[1]))
    gram = controls.T @ noise._weigh_blocks(controls, starts)
    return replace(noise, inverse=np.asarray(np.linalg.inv(gram), dtype=float))


def _block_ratio(starts: Ints, answers: Floats) -> float:
    """The one-way analysis of variance's estimate."""
    sizes, rows = np.diff(starts), len(answers)
    if len(sizes) < 2 or rows - len(sizes) < 2:
        return 0.0
    between = float(np.sum(np.add.reduceat(answers, starts[:-1]) ** 2 / sizes))
    within = max((float(answers @ answers) - between) / (rows - len(sizes)), 0.01)
    typical = (rows - sizes @ sizes / rows) / (len(sizes) - 1)
    return float(max(0.0, (between / (len(sizes) - 1) / within - 1) / typical))


def _variant_ratio(joint: Floats, variants: int, rows: int) -> float:
    """The posterior mean of the variants' variance ratio.

    `joint` is the Gram matrix of the variants, the answers and the parameters' leading shapes.
    """
    kept, leads = slice(variants + 1), slice(variants + 1, None)
    ridge = joint[leads, leads] + 50 * np.eye(len(joint) - variants - 1)
    joint = joint[kept, kept] - joint[kept, leads] @ np.linalg.solve(ridge, joint[leads, kept])
    strengths, directions = np.linalg.eigh(joint[:-1, :-1])
    ratios = np.geomspace(1e-4, 10, 60)[:, None]
    growth = 1 + ratios * strengths.clip(0)
    left = joint[-1, -1] - (ratios * (directions.T @ joint[:-1, -1]) ** 2 / growth).sum(axis=1)
    likelihood = -0.5 * np.log(growth).sum(axis=1) - 0.5 * rows * np.log(left.clip(1e-9))
    # A half-Cauchy prior on the standard deviation, for a grid that is even in its logarithm.
    weights = np.exp(likelihood - likelihood.max()) * (np.sqrt(ratios) / (1 + 4 * ratios))[:, 0]
    return float(np.exp(weights @ np.log(ratios[:, 0]) / weights.sum()))
