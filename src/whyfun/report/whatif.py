"""The what-if sliders: which features get one, and the part of the model that they need."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from whyfun.analysis import Analysis
from whyfun.files import javascript_client
from whyfun.report import wording
from whyfun.report.sentences import Voice, supported

MOST_PARAMETERS = 16
MOST_PERSONAL = 6


@dataclass(frozen=True)
class Control:
    name: str
    personal: bool
    """Whether it describes the player, and so is not the designer's to set."""
    evidence: bool
    labels: list[str]
    decimals: int


def what_if(analysis: Analysis) -> dict[str, Any] | None:
    """What the page's script needs; None if there is nothing to move."""
    model = analysis.exported_model
    controls = _controls(analysis)
    outcomes = {
        k: o for k, o in model["outcomes"].items() if not analysis.findings.outcomes[k].reason
    }
    if not (controls and outcomes):
        return None
    # Settings without a slider stay where the chosen preset puts them.
    settings = analysis.recommendation.parameters
    baseline = {key: setting.baseline for key, setting in settings.items()}
    features = {key: {**feature, "correction": None} for key, feature in model["features"].items()}
    # Any other feature without a slider is always missing, which makes each of its terms 0.
    names = {control.name for control in controls} | settings.keys()
    outcomes = {
        key: {**outcome, "terms": [term for term in outcome["terms"] if term.keys() <= names]}
        for key, outcome in outcomes.items()
    }
    variants = model["variants"] if any(o["quirks"] for o in outcomes.values()) else None
    return {
        "model": {**model, "features": features, "outcomes": outcomes, "variants": variants},
        "presets": {"baseline": baseline, "advised": analysis.recommendation.settings},
        "controls": [vars(control) for control in controls],
        "readouts": [_readout(analysis, key) for key in outcomes],
    }


@cache
def model_script() -> str:
    """The module of the games' own client that evaluates a model."""
    return javascript_client("src/model.mjs").read_text(encoding="utf-8")


def _controls(analysis: Analysis) -> list[Control]:
    features, settings = analysis.exported_model["features"], analysis.recommendation.parameters
    drivers = {
        finding.feature
        for found in analysis.findings.outcomes.values()
        for finding in found.findings
        if supported(finding)
    }
    parameters = sorted(
        (key for key in features if key in settings),
        key=lambda k: not (k in drivers or settings[k].change),
    )
    personal = sorted(
        (key for key in features if key not in settings and key in drivers),
        key=lambda key: not features[key].get("steers"),
    )
    controls = []
    for key in parameters[:MOST_PARAMETERS] + personal[:MOST_PERSONAL]:
        variable, spec, setting = analysis.variables[key], features[key], settings.get(key)
        span = spec.get("high", 1) - spec.get("low", 0)
        controls.append(
            Control(
                name=key,
                personal=setting is None,
                evidence=key in drivers,
                labels=[wording.value(variable, level) for level in spec.get("levels", ())],
                decimals=0 if spec.get("integer") else _decimals(span, spec.get("step")),
            )
        )
    return controls


def _decimals(span: float, step: float | None) -> int:
    return (
        len(f"{step:.9f}".rstrip("0").partition(".")[2])
        if step
        else wording.decimals_for(span / 2, 2)
    )


def _readout(analysis: Analysis, key: str) -> dict[str, Any]:
    outcome, measure = analysis.variables[key], analysis.findings.outcomes[key].measure
    # What each answer adds to the figure: 1 or 0 for a share, its own number for a mean.
    counted = [a in measure.answers if measure.kind == "share" else a for a in outcome.options]
    return {
        "name": key,
        "kind": measure.kind,
        "counts": Voice(analysis, outcome, measure).caption,
        "counted": counted,
        "labels": [wording.value(outcome, option) for option in outcome.options],
    }
