"""Fit the model to one outcome and test every feature, short of the verdicts."""

from dataclasses import dataclass

import numpy as np

from whyfun.arrays import Floats
from whyfun.findings.correlated import correlate, covariates
from whyfun.findings.score_test import Evidence, score_test
from whyfun.findings.table import Table
from whyfun.inference import Observations, Posterior, fit, kept_in_reduced, reduce
from whyfun.inference.priors import Priors
from whyfun.work import Work

TELEMETRY_EFFORT = 0.4
"""The model with telemetry gives no advice, so it is sampled less finely."""

Test = tuple[int, tuple[int, ...], list[int]]
"""An axis, the axes that its reduced model lacks, and the group-mates that it holds fixed."""


@dataclass(frozen=True, eq=False)
class Tests:
    table: Table
    posterior: Posterior
    """From parameters, traits and styles: never a game's own telemetry."""
    with_telemetry: Posterior | None
    groups: tuple[tuple[int, ...], ...]
    conditional: dict[int, Evidence]
    """For each tested axis, given all the others."""
    marginal: dict[int, Evidence]
    """For each member of a correlated group, given only what is outside the group."""

    @property
    def rows(self) -> Observations:
        return self.table.rows

    def posterior_of(self, axis: int) -> Posterior:
        """The model from which to read an axis's effect."""
        return (
            self.with_telemetry
            if self.with_telemetry and self.rows.axes[axis].follows_play
            else self.posterior
        )


def run_tests(
    table: Table,
    most_redraws: int,
    seed: int,
    work: Work,
    *,
    effort: float = 1.0,
    only_parameters: bool = False,
    suspect: str | None = None,
    priors: Priors | None = None,
) -> Tests:
    """Test each feature and each correlated group, each against a model that lacks it.

    Given the name of a `suspect`, the other groups count as tested with nothing found.
    """
    rows, axes = table.rows, table.rows.axes
    correlations = correlate(table)
    groups = tuple(g for g in correlations.groups if axes[g[0]].is_parameter or not only_parameters)
    posterior, with_telemetry = (
        fit(rows, seed, work.part(0, 0.5), effort=effort, priors=priors),
        None,
    )
    if any(axes[group[0]].follows_play for group in groups):
        effort *= TELEMETRY_EFFORT
        with_telemetry = fit(
            rows, seed, work.part(0.5, 0.6), telemetry=True, effort=effort, priors=priors
        )
    tests = Tests(table, posterior, with_telemetry, groups, {}, {})

    by_model: dict[tuple[Posterior, frozenset[int]], list[Test]] = {}
    for group in groups:
        if suspect and all(axes[axis].name != suspect for axis in group):
            for cleared in (tests.conditional, tests.marginal):
                cleared |= dict.fromkeys(group, Evidence(1.0, 1.0, {}, np.zeros(1)))
            continue
        full = tests.posterior_of(group[0])
        own: list[Test] = [(a, (a,), [mate for mate in group if mate != a]) for a in group]
        for test in own + [(axis, group, []) for axis in group if len(group) > 1]:
            hidden = (*test[1], *table.dependents(test[0]))
            by_model.setdefault((full, _reduced_features(full, hidden)), []).append(test)
    tasks = [
        (table, correlations.strength, *model, shared, most_redraws, seed)
        for model, shared in by_model.items()
    ]
    for shared, found in zip(by_model.values(), work.part(0.6, 1).map(_run, tasks), strict=True):
        for (axis, hidden, _), evidence in zip(shared, found, strict=True):
            (tests.conditional if len(hidden) == 1 else tests.marginal)[axis] = evidence
    return tests


def _reduced_features(full: Posterior, hidden: tuple[int, ...]) -> frozenset[int]:
    """The features of the model against which the hidden ones are tested.

    A test is exact only if its model was chosen without seeing the feature, so one that might pass
    meets all the others. The rest share one model of the likely features, which saves most fits.
    """
    likely = kept_in_reduced(full)
    kept = full.features if likely[list(hidden)].any() else likely
    return frozenset(np.flatnonzero(kept).tolist()) - set(hidden)


def _run(
    table: Table,
    strength: Floats,
    full: Posterior,
    kept: frozenset[int],
    tests: list[Test],
    most_redraws: int,
    seed: int,
) -> list[Evidence]:
    numbers = np.arange(len(table.rows.axes))
    reduced, found = reduce(full, np.isin(numbers, list(kept)), seed), []
    for axis, hidden, mates in tests:
        acts_alike = [other.acts == table.rows.axes[axis].acts for other in table.rows.axes]
        allowed = full.features & acts_alike & ~np.isin(numbers, hidden)
        held = covariates(table, strength, axis, allowed, reduced.inclusion, mates)
        found.append(score_test(table, axis, reduced, held, most_redraws, seed))
    return found
