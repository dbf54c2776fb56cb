"""Sums of products of tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from whyfun.arrays import Floats
from whyfun.model.features import Feature, numbers
from whyfun.model.splines import cubic, cubic_slope, cubics

Terms = Sequence[Mapping[str, Any]]


class Sums:
    """Several sums of terms. Methods take codes of shape (..., features).

    All factors lie in flat arrays, so the cost in NumPy calls does not grow with the model.
    `sampled` sums have one factor a term, and can be averaged over their features' samples.
    """

    def __init__(
        self, sums: Sequence[Terms], features: Mapping[str, Feature], *, sampled: bool = False
    ) -> None:
        if not all(isinstance(terms, list) and all(terms) for terms in sums):
            raise ValueError("terms must be a list, each with a factor")
        terms = [term for each in sums for term in each]
        factors = [(features[name], table) for term in terms for name, table in term.items()]
        pieces = [_pieces(feature, table) for feature, table in factors]
        counts = np.array([len(piece) for piece in pieces], dtype=np.int64)
        sizes = np.array([len(term) for term in terms], dtype=np.int64)
        self._pieces = np.concatenate([np.empty((0, 4)), *pieces])
        self._first_piece, self._last_piece = counts.cumsum() - counts, counts - 1
        self._first_factor = sizes.cumsum() - sizes
        self._summing = np.eye(len(sums)).repeat([len(each) for each in sums], axis=0)
        self._feature = np.array([feature.index for feature, _ in factors], dtype=np.int64)
        self._low = np.array([feature.low for feature, _ in factors])
        self._high = np.array([feature.high for feature, _ in factors])
        self._scale = np.array(
            [1 if f.levels else (len(table) - 1) / (f.high - f.low or 1) for f, table in factors]
        )
        if sampled and factors:
            lengths = {len(feature.sample) for feature, _ in factors}
            if len(factors) > len(terms) or len(lengths) > 1 or not lengths.pop():
                raise ValueError("an index needs one factor a term, and samples of one length")
            self._sampled = self._values(np.column_stack([f.sample for f, _ in factors]))

    def totals(self, codes: Floats) -> Floats:
        """(..., sums)"""
        if not len(self._feature):
            return np.zeros((*codes.shape[:-1], self._summing.shape[1]))
        values = self._values(codes[..., self._feature])
        return np.multiply.reduceat(values, self._first_factor, axis=-1) @ self._summing

    def averaged_over(self, codes: Floats) -> Floats:
        """(..., sample, sums) With each missing feature at each value of its sample in turn."""
        totals, missing = (
            self.totals(codes)[..., None, :],
            np.isnan(codes[..., None, self._feature]),
        )
        return totals + (missing * self._sampled) @ self._summing if missing.any() else totals

    def slopes(self, codes: Floats, feature: Feature) -> Floats:
        """(sums,) The derivatives of one row's totals by a numeric feature."""
        inputs, own = codes[self._feature], self._feature == feature.index
        if not (own.any() and feature.low <= codes[feature.index] <= feature.high):
            return np.zeros(self._summing.shape[1])
        values = np.where(
            own, cubic_slope(*self._locate(inputs)) * self._scale, self._values(inputs)
        )
        products = np.multiply.reduceat(values, self._first_factor)
        involved = np.logical_or.reduceat(own, self._first_factor)
        return np.asarray((products * involved) @ self._summing)

    def _values(self, inputs: Floats) -> Floats:
        return np.where(np.isnan(inputs), 0.0, cubic(*self._locate(inputs)))

    def _locate(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Each factor's piece, and how far along it the input lies."""
        along = (np.fmin(np.fmax(inputs, self._low), self._high) - self._low) * self._scale
        piece = np.minimum(along.astype(np.int64), self._last_piece)
        return self._pieces.take(self._first_piece + piece, axis=0), along - piece


def _pieces(feature: Feature, entries: object) -> Floats:
    """A table as cubics. A level's is a constant."""
    table = numbers(entries, f"a table for {feature.name!r}")
    if len(table) != len(feature.levels) if feature.levels else len(table) < 2:
        raise ValueError(f"a table for {feature.name!r} has the wrong length")
    return np.outer(table, [1, 0, 0, 0]) if feature.levels else cubics(table)
