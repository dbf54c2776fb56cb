"""One outcome's prediction: a latent value, its spread, and the link from those to answers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from whyfun.arrays import Floats
from whyfun.model import links
from whyfun.model.features import Feature, numbers
from whyfun.model.region import Region
from whyfun.model.splines import cubic, cubic_slope, cubics
from whyfun.model.terms import Sums

INDEX_REACH = 4.0
"""A direction's curve spans its index from minus this to this."""


class Outcome:
    """One entry of the file's `outcomes`. Methods take codes of shape (..., features)."""

    def __init__(
        self, name: str, spec: Mapping[str, Any], features: Mapping[str, Feature], region: Region
    ) -> None:
        self._terms = Sums([spec["terms"]], features)
        self._directions = (
            _Directions(spec["directions"], features) if spec.get("directions") else None
        )
        self._spread = _Spread(spec["spread"], features) if spec.get("spread") is not None else None
        self._region = region
        self._quirks = numbers(spec.get("quirks") or [], f"the quirks of {name!r}")
        if len(self._quirks) not in (0, len(region.variants)):
            raise ValueError(f"{name!r} needs a quirk for each variant")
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
        """The derivative of one row's prediction by a numeric feature."""
        rise = self._terms.slopes(codes, feature)[0]
        if self._directions:
            rise += self._directions.slope(codes, feature)
        z, deviations = self._standardised(codes)
        widening = self._spread.slope(codes, feature) if self._spread else np.zeros(1)
        steepness = links.normal_slope(z) if self._spread else links.sigmoid_slope(z)
        rises = (steepness if self._linked else 1) * (rise - z * widening[:, None]) / deviations
        return float(rises.mean(axis=0) @ self._steps)

    def _climbed(self, codes: Floats) -> Floats:
        """(..., cuts) The share of each step that is taken; without a link, the latent value."""
        z, _ = self._standardised(codes)
        if self._linked:
            z = links.normal(z) if self._spread else links.sigmoid(z)
        return np.asarray(z.mean(axis=-2)) if z.shape[-2] > 1 else z[..., 0, :]

    def _standardised(self, codes: Floats) -> tuple[Floats, Floats]:
        """(..., sample, cuts) How far the latent value lies above each cut, in units of the
        (..., sample, 1) standard deviations."""
        latent = self._intercept + self._terms.totals(codes)[..., 0]
        if self._directions:
            latent = latent + self._directions.total(codes)
        if len(self._quirks):
            latent = latent + self._region.look_up(self._quirks, codes)
        deviations = self._spread.deviations(codes)[..., None] if self._spread else np.ones((1, 1))
        return (latent[..., None, None] - self._cuts) / deviations, deviations


class _Directions:
    """Curves over sums of tables, each perhaps times another such sum."""

    def __init__(self, specs: list[Mapping[str, Any]], features: Mapping[str, Feature]) -> None:
        self._indexes = Sums([spec["index"] for spec in specs], features, sampled=True)
        self._moderators = Sums([spec.get("by") or [] for spec in specs], features)
        self._unmoderated = np.array([not spec.get("by") for spec in specs])
        curves = [numbers(spec["curve"], "a direction's curve") for spec in specs]
        if min(map(len, curves)) < 2:
            raise ValueError("a direction's curve is too short")
        self._pieces = np.concatenate([cubics(curve) for curve in curves])
        self._counts = np.array([len(curve) - 1 for curve in curves])

    def total(self, codes: Floats) -> Floats:
        curves = cubic(*self._locate(self._indexes.averaged_over(codes))).mean(axis=-2)
        return np.asarray(np.sum(curves * (self._moderators.totals(codes) + self._unmoderated), -1))

    def slope(self, codes: Floats, feature: Feature) -> float:
        indexes = self._indexes.averaged_over(codes)
        place, inside = self._locate(indexes), np.abs(indexes) <= INDEX_REACH
        steepness = np.mean(inside * cubic_slope(*place), axis=0) * self._counts / (2 * INDEX_REACH)
        rises = steepness * self._indexes.slopes(codes, feature)
        rises *= self._moderators.totals(codes) + self._unmoderated
        return float(
            np.sum(rises + cubic(*place).mean(axis=0) * self._moderators.slopes(codes, feature))
        )

    def _locate(self, indexes: Floats) -> tuple[Floats, Floats]:
        along = (
            (indexes.clip(-INDEX_REACH, INDEX_REACH) + INDEX_REACH)
            / (2 * INDEX_REACH)
            * self._counts
        )
        piece = np.minimum(along.astype(np.int64), self._counts - 1)
        return self._pieces.take(self._counts.cumsum() - self._counts + piece, 0), along - piece


class _Spread:
    """The standard deviation of the latent value among the players that a row could stand for."""

    def __init__(self, spec: Mapping[str, Any], features: Mapping[str, Feature]) -> None:
        self._noise, self._players = numbers([spec["noise"], spec["players"]], "the spread")
        self._widening = Sums([spec["widening"]], features, sampled=True)
        self._missing = np.zeros(len(features))
        variances = numbers(list(spec["missing"].values()), "the spread")
        self._missing[[features[name].index for name in spec["missing"]]] = variances
        if self._noise <= 0 or min(self._players, *self._missing, 0) < 0:
            raise ValueError("the spread must be positive")

    def deviations(self, codes: Floats) -> Floats:
        """(..., sample)"""
        others = self._players + np.isnan(codes) @ self._missing
        return np.asarray(np.sqrt(self._noises(codes) + others[..., None]))

    def slope(self, codes: Floats, feature: Feature) -> Floats:
        """(sample,) Of one row's deviations."""
        rise = self._widening.slopes(codes, feature)[0]
        return np.asarray(rise * self._noises(codes) / self.deviations(codes))

    def _noises(self, codes: Floats) -> Floats:
        return np.asarray(self._noise * np.exp(2 * self._widening.averaged_over(codes)[..., 0]))
