"""Sums of products of tables, and the outcomes that are made of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from whyfun.arrays import Floats
from whyfun.model.features import Feature, numbers
from whyfun.model.splines import cubic, cubic_slope, cubics


class Terms:
    """All factors lie in flat arrays, so the cost in NumPy calls does not grow with the model."""

    def __init__(self, terms: Sequence[Mapping[str, Any]], features: Mapping[str, Feature]) -> None:
        if not isinstance(terms, list) or not all(terms):
            raise ValueError("terms must be a list, each with a factor")
        factors = [(features[name], table) for term in terms for name, table in term.items()]
        pieces = [_pieces(feature, table) for feature, table in factors]
        counts = np.array([len(piece) for piece in pieces], dtype=np.int64)
        sizes = np.array([len(term) for term in terms], dtype=np.int64)
        self._pieces = np.concatenate([np.empty((0, 4)), *pieces])
        self._first_piece, self._last_piece = counts.cumsum() - counts, counts - 1
        self._first_factor = sizes.cumsum() - sizes
        self._feature = np.array([feature.index for feature, _ in factors], dtype=np.int64)
        self._low = np.array([feature.low for feature, _ in factors])
        self._high = np.array([feature.high for feature, _ in factors])
        self._scale = np.array(
            [1 if f.levels else (len(table) - 1) / (f.high - f.low or 1) for f, table in factors]
        )

    def total(self, codes: Floats) -> Floats:
        """Codes of shape (..., features) give totals of shape (...)."""
        inputs = codes[..., self._feature]
        values = np.where(np.isnan(inputs), 0.0, cubic(*self._locate(inputs)))
        total: Floats = np.multiply.reduceat(values, self._first_factor, axis=-1).sum(axis=-1)
        return total

    def slope(self, codes: Floats, feature: Feature) -> float:
        """The derivative of one row's total by a numeric feature."""
        if not feature.low <= codes[feature.index] <= feature.high:
            return 0.0
        inputs, own = codes[self._feature], self._feature == feature.index
        place = self._locate(inputs)
        values = np.where(own, cubic_slope(*place) * self._scale, cubic(*place))
        products = np.multiply.reduceat(np.where(np.isnan(inputs), 0, values), self._first_factor)
        return float(products[np.logical_or.reduceat(own, self._first_factor)].sum())

    def _locate(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Each factor's piece, and how far along it the input lies."""
        along = (np.fmin(np.fmax(inputs, self._low), self._high) - self._low) * self._scale
        piece = np.minimum(along.astype(np.int64), self._last_piece)
        return self._pieces[self._first_piece + piece], along - piece


class Outcome:
    """One entry of the file's `outcomes`. Methods take codes of shape (..., features)."""

    def __init__(self, name: str, spec: Mapping[str, Any], features: Mapping[str, Feature]) -> None:
        self._terms = Terms(spec["terms"], features)
        self._linked = spec["link"] is not None
        link = spec["link"] if self._linked else {"base": 0, "cuts": [0], "steps": [1]}
        self._intercept, self._base = numbers(
            [spec["intercept"], link["base"]], f"the intercept and base of {name!r}"
        )
        self._cuts = numbers(link["cuts"], f"the cuts of {name!r}")
        self._steps = numbers(link["steps"], f"the steps of {name!r}")
        self.has_goal = spec["worth"] is not None
        self._worth = (
            numbers(spec["worth"], f"the worth of {name!r}") if self.has_goal else self._steps
        )
        if not len(self._cuts) == len(self._steps) == len(self._worth):
            raise ValueError(f"{name!r} needs a step and a worth for each cut")

    def predict(self, codes: Floats) -> float:
        return float(self._base + self._climbed(codes) @ self._steps)

    def worth(self, codes: Floats) -> Floats:
        return self._climbed(codes) @ self._worth

    def slope(self, codes: Floats, feature: Feature) -> float:
        climbed = self._climbed(codes)
        steepness = (climbed * (1 - climbed)) @ self._steps if self._linked else 1.0
        return float(steepness) * self._terms.slope(codes, feature)

    def _climbed(self, codes: Floats) -> Floats:
        """The share of each step that is taken; without a link, the latent value."""
        above = (self._intercept + self._terms.total(codes))[..., None] - self._cuts
        # The sigmoid, in a form that cannot overflow.
        return np.asarray(0.5 + 0.5 * np.tanh(above / 2) if self._linked else above)


def _pieces(feature: Feature, entries: object) -> Floats:
    """A table as cubics. A level's is a constant."""
    table = numbers(entries, f"a table for {feature.name!r}")
    if len(table) != len(feature.levels) if feature.levels else len(table) < 2:
        raise ValueError(f"a table for {feature.name!r} has the wrong length")
    return np.outer(table, [1, 0, 0, 0]) if feature.levels else cubics(table)
