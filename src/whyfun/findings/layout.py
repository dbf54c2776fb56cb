"""Which features vary, and in pairs each player's style: telemetry freed of the settings."""

from dataclasses import dataclass

import numpy as np

from whyfun.arrays import Floats
from whyfun.dataset import Dataset
from whyfun.findings.axes import Axis, make_axis
from whyfun.study import Variable


@dataclass(frozen=True)
class Layout:
    """A dataset's features, ready for any of its outcomes."""

    axes: tuple[Axis, ...]
    corrections: dict[str, dict[str, Floats]]
    """For each style and parameter: how far each of the parameter's places shifts the style."""


def lay_out(dataset: Dataset) -> Layout:
    """One axis for each feature that varies, and in pairs a second for each telemetry's style."""
    varying = [
        (dataset.features[p], dataset.values[:, :, p]) for p in dataset.varies().nonzero()[0]
    ]
    axes = [
        make_axis(
            feature,
            values,
            drawn=feature.role == "parameter" and dataset.study.randomized,
            acts=not (dataset.pairwise and feature.role == "trait"),
        )
        for feature, values in varying
    ]
    parameters = [axis for axis in axes if axis.is_parameter]
    corrections = {}
    for feature, values in varying:
        if dataset.pairwise and parameters and feature.role == "telemetry" and not feature.options:
            corrections[feature.name] = _correction(values, parameters)
            axes += _style(feature, values, parameters, corrections[feature.name])
    return Layout(tuple(axes), corrections)


def _correction(values: Floats, parameters: list[Axis]) -> dict[str, Floats]:
    """Regress the change between a pair's games on the change in settings: the player cancels."""
    known = ~np.isnan(values).any(axis=1)
    tables = [axis.shapes[:, : axis.leads] for axis in parameters]
    games = np.concatenate([t[a.codes[known]] for t, a in zip(tables, parameters, strict=True)], 2)
    design, change = games[:, 0] - games[:, 1], values[known, 0] - values[known, 1]
    weights = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ change)
    parts = np.split(weights, np.cumsum([axis.leads for axis in parameters])[:-1])
    return {a.name: t @ part for a, t, part in zip(parameters, tables, parts, strict=True)}


def _style(
    feature: Variable, values: Floats, parameters: list[Axis], correction: dict[str, Floats]
) -> list[Axis]:
    """The mean over both games, which swapping them leaves as it is; none if that is constant."""
    own = (values - sum(correction[axis.name][axis.codes] for axis in parameters)).mean(axis=1)
    known = own[~np.isnan(own)]
    if len(known) < 2 or np.ptp(known) <= 1e-9 * np.abs(known).max():
        return []
    number = feature.model_copy(update={"integer": False})
    return [make_axis(number, np.column_stack([own, own]), drawn=False, acts=False)]
