"""The verdict of a playtest that played the advised game against the current one."""

from dataclasses import replace

import numpy as np

from whyfun.dataset import Dataset
from whyfun.design.steering import ARM, two_arms
from whyfun.findings import find
from whyfun.recommend.gains import Gains, gain_of
from whyfun.recommend.results import Confirmation, ConfirmationVerdict
from whyfun.work import Work


def confirm(dataset: Dataset, seed: int, final: bool) -> Confirmation | None:
    """None unless the latest batch with answers confirms a game against today's current one.

    It is judged by its own rows alone: those that chose the game would flatter it.
    """
    history = dataset.history
    if history is None or history.arms is None:
        return None
    confirming = ~np.isnan(history.arms).any(axis=1)
    # Somebody who only opens the link afterwards does not end it.
    latest = history.batches[confirming | dataset.responded].max(initial=0)
    rows = np.flatnonzero(confirming & (history.batches == latest).all(axis=1))
    advised = dataset.settings[rows][history.arms[rows] == 1]
    if not len(advised) or np.isnan(advised[0]).any():
        return None
    rules, parameters = dataset.rules, dataset.rules.parameters
    current = np.array([np.nan if p.current is None else p.encode(p.current) for p in parameters])
    before = dataset.settings[rows][history.arms[rows] == 0]
    if not np.allclose(rules.settle(before), rules.settle(current), rtol=1e-6, atol=0):
        return None
    settings = {p.name: p.decode(code) for p, code in zip(parameters, advised[0], strict=True)}

    goals = {name: o for name, o in dataset.study.outcomes.items() if o.goal is not None}
    if not goals:
        return None
    own, keys = dataset.take(rows), {"outcomes": goals, "traits": {}, "telemetry": {}}
    arms = replace(
        own,
        study=two_arms(dataset.study).model_copy(update=keys),
        features=(ARM,),
        values=history.arms[rows][:, :, None],
        outcomes={name: own.outcomes[name] for name in goals},
        history=replace(history.take(rows), redraws={}, arms=None, plans=None),
    ).canonical()
    findings, fits = find(arms, seed, Work(1), final=final)
    fitted = {n: fit for n, fit in fits.outcomes.items() if fit.rows.response.worth is not None}
    if not fitted:
        return Confirmation("unclear", settings, {}, findings.look, ())

    (axis,) = fits.features.axes
    gains, verdicts = Gains(list(fitted.values()), {axis: 0.0}), set()
    for name in fitted:
        verdicts.add(findings.outcomes[name].findings[0].verdict)
    verdict: ConfirmationVerdict = "same" if verdicts == {"negligible"} else "unclear"
    if "driver" in verdicts and gains.surely_better({axis: 1.0}):
        # Those who left the advised game may be the very ones who disliked it.
        lost = (f.effect for dropout in findings.dropouts for f in dropout.findings)
        verdict = "unclear" if any(e and e.best != ARM.current for e in lost) else "better"
    elif "driver" in verdicts and replace(gains, baseline={axis: 1.0}).surely_better({axis: 0.0}):
        verdict = "worse"
    changes = {name: gain_of(fit, {axis: 0.0}, {axis: 1.0}) for name, fit in fitted.items()}
    return Confirmation(verdict, settings, changes, findings.look, findings.dropouts)
