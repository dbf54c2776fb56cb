"""Write the posterior mean as model.json. The format is in docs/model-format.md."""

from typing import Any

import numpy as np

from whyfun.arrays import Floats
from whyfun.dataset import Dataset
from whyfun.findings import Fits
from whyfun.findings.axes import Axis
from whyfun.findings.examine import Fit
from whyfun.model import FORMAT
from whyfun.recommend.advice import typical_value
from whyfun.recommend.optimum import make_space
from whyfun.recommend.results import Recommendation, Setting
from whyfun.recommend.surface import make_surface, utility_worth
from whyfun.study import Variable

LEAST_TERM = 0.002
"""A term that never moves the outcome by this many standard deviations is left out."""
MOST_STEPS = 2000
"""In the table of a parameter whose settings are crowded at one end."""


def export_model(dataset: Dataset, fits: Fits, recommendation: Recommendation) -> dict[str, Any]:
    """Everything that `whyfun.Model` needs, and nothing about any one player."""
    axes = {a.name: a for a in fits.layout.axes if a.is_parameter or a.moderates}
    features = {}
    for variable in dataset.features:
        axis, setting = axes.get(variable.name), recommendation.parameters.get(variable.name)
        if axis or setting:
            features[variable.name] = _feature(variable, axis, setting)
        if axis and variable.name in fits.layout.corrections:
            shifts = fits.layout.corrections[variable.name].items()
            features[variable.name]["correction"] = [{n: _table(axes[n], t)} for n, t in shifts]

    outcomes = {name: _outcome(fit, axes) for name, fit in fits.outcomes.items()}
    for name, answers in dataset.outcomes.items():
        known = answers[~np.isnan(answers)]
        if name not in outcomes and len(known):
            outcomes[name] = _unexplained(dataset.study.outcomes[name], known)

    fixed = {name: setting.value for name, setting in recommendation.parameters.items()}
    variants = [fixed | variant for variant in make_space(dataset, fits).variants]
    return {
        "format": FORMAT,
        "study": dataset.study.name,
        "features": features,
        "outcomes": outcomes,
        "variants": variants or None,
    }


def _feature(variable: Variable, axis: Axis | None, setting: Setting | None) -> dict[str, Any]:
    feature: dict[str, Any] = {"role": variable.role, "label": variable.title}
    if variable.options:
        feature |= {"levels": list(variable.options), "ordered": variable.kind == "levels"}
    elif axis:
        low, high = axis.grid[[0, -1]].tolist()
        feature |= {"low": low, "high": high, "integer": axis.variable.integer}
    elif setting:
        feature |= {"low": setting.value, "high": setting.value, "integer": variable.integer}
    if setting:
        default = typical_value(axis) if axis else setting.value
        feature |= {"default": default, "adjustable": setting.evidence}
    return feature


def _outcome(fit: Fit, axes: dict[str, Axis]) -> dict[str, Any]:
    surface, slope = make_surface(fit), fit.link.slope
    terms = [{name: draws.mean(axis=0)} for name, draws in surface.mains.items()]
    for product in surface.products:
        (parameter, shape), (partner, table) = product.tables.items()
        terms.append({parameter: shape * product.draws.mean(), partner: table})
    exported = []
    for term in terms:
        if np.prod([np.abs(table).max() for table in term.values()]) >= LEAST_TERM:
            scales = (slope, 1.0)
            tables = zip(term.items(), scales, strict=False)
            exported.append({name: _table(axes[name], t * scale) for (name, t), scale in tables})

    response = surface.response
    outcome = _header(response.variable) | {"terms": exported}
    worth = response.worth
    if response.variable.compare:
        return outcome | {"worth": None if worth is None else [utility_worth(response) / slope]}
    link = {
        "base": float(response.values[0]),
        "cuts": _numbers(fit.link.cuts),
        "steps": _numbers(np.diff(response.values)),
    }
    return outcome | {"link": link, "worth": None if worth is None else _numbers(np.diff(worth))}


def _unexplained(outcome: Variable, answers: Floats) -> dict[str, Any]:
    """With nothing to fit, the prediction is the mean answer."""
    mean = 0.0 if outcome.compare else float(f"{answers.mean():.3g}")
    return {key: value for key, value in _header(outcome).items() if key != "levels"} | {
        "intercept": mean
    }


def _header(outcome: Variable) -> dict[str, Any]:
    header = {"label": outcome.title, "intercept": 0.0, "terms": [], "link": None, "worth": None}
    return header | ({"levels": list(outcome.options)} if outcome.options else {})


def _table(axis: Axis, table: Floats) -> list[float]:
    """A value for each place (and for gaps), as the format's evenly spaced entries."""
    steps = np.ptp(axis.grid) / np.diff(axis.grid).min()
    if steps < 1.05 * (len(axis.grid) - 1):
        return _numbers(table[:-1])
    even = np.linspace(axis.grid[0], axis.grid[-1], min(round(steps), MOST_STEPS) + 1)
    return _numbers(np.interp(even, axis.grid, table[:-1]))


def _numbers(values: Floats) -> list[float]:
    return [float(f"{value:.5g}") for value in values.tolist()]
