"""Fit and test everything for one outcome, short of the verdicts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyfun.arrays import Floats
from whyfun.findings.correlated import adjusters, correlate
from whyfun.findings.evidence import Evidence, Rest, gather
from whyfun.findings.link import Link
from whyfun.findings.sample import Sample
from whyfun.findings.terms import Terms, choose_terms, product_prior
from whyfun.work import Work

REST_DRAWS = 60
POSTERIOR_DRAWS = 400


@dataclass(frozen=True, eq=False)
class Fit:
    """One outcome's posterior, from parameters, traits and styles: never a game's telemetry."""

    terms: Terms
    draws: Floats
    """(draws, columns)"""

    @cached_property
    def fitted(self) -> Floats:
        """(rows,) The posterior mean of each row's effects."""
        return np.asarray(self.terms.predict(self.draws.mean(axis=0)[None])[0])

    @cached_property
    def link(self) -> Link:
        return self.terms.sample.response.link(self.fitted)

    def interaction(self, first: int, second: int) -> tuple[float, float]:
        """The chance that two axes interact, and the size of that, in outcome deviations."""
        columns = (np.sort(self.terms.owners, axis=1) == sorted((first, second))).all(axis=1)
        draws = self.draws[:, columns]
        return float(draws.any(axis=1).mean()), float(np.linalg.norm(draws.mean(axis=0)))


@dataclass(frozen=True, eq=False)
class Examination:
    sample: Sample
    fit: Fit
    groups: tuple[tuple[int, ...], ...]
    evidence: dict[int, Evidence]
    """For each tested axis, given all the others."""
    joint: dict[int, Evidence]
    """For each member of a correlated group, given only what is outside the group."""


def examine(
    sample: Sample, most_redraws: int, seed: int, work: Work, only_parameters: bool = False
) -> Examination:
    """Test each feature and each correlated group, each against a model that never saw it."""
    plausible = product_prior(sample) * (not only_parameters)
    terms = choose_terms(sample, plausible)
    plausible = np.maximum(plausible, plausible.T)
    found = correlate(sample)
    consequences = frozenset(
        n for n, axis in enumerate(sample.axes) if axis.variable.role == "telemetry" and axis.acts
    )
    groups = tuple(
        group for group in found.groups if sample.axes[group[0]].is_parameter or not only_parameters
    )

    # Each test is an axis, the axes hidden from its model, and the group-mates that it holds fixed.
    tests: list[tuple[int, frozenset[int], tuple[int, ...]]] = []
    for group in groups:
        barred = frozenset() if group[0] in consequences else consequences
        tests += [(a, barred | {a}, tuple(b for b in group if b != a)) for a in group]
        tests += [(a, barred | set(group), ()) for a in group if len(group) > 1]
    rng = np.random.default_rng(seed)
    rests = _fit_rests(terms, [hidden for _, hidden, _ in tests], rng)

    tasks = []
    for (axis, hidden, mates), rest in zip(tests, rests, strict=True):
        acts_alike = np.array([other.acts == sample.axes[axis].acts for other in sample.axes])
        allowed = np.where(acts_alike, rest.included, np.nan)
        allowed[list(hidden)] = np.nan
        holding = adjusters(sample, found, axis, allowed, mates)
        products = plausible[sample.leads_of(axis)]
        tasks.append((sample, axis, rest, holding, products, most_redraws, seed))
    evidence: dict[int, Evidence] = {}
    joint: dict[int, Evidence] = {}
    for result in work.map(gather, tasks):
        (joint if result.axis in evidence else evidence)[result.axis] = result

    # Players with tastes of their own make rows less informative than the model assumes.
    inflations = [e.inflation for n, e in evidence.items() if sample.axes[n].is_parameter]
    inflation = max(1.0, float(np.mean(inflations or [1.0])))
    draws = terms.draw(consequences, rng, POSTERIOR_DRAWS, thinning=2, inflation=inflation)
    return Examination(sample, Fit(terms, draws), groups, evidence, joint)


def _fit_rests(terms: Terms, hidden: list[frozenset[int]], rng: np.random.Generator) -> list[Rest]:
    """A model for each set of hidden axes. Those that differ only in unused axes are one."""
    sample = terms.sample
    used = frozenset(terms.owners.ravel().tolist())
    distinct = list(dict.fromkeys(axes & used for axes in hidden))
    means = np.empty((len(distinct), len(terms.prior)))
    included = np.zeros((len(distinct), len(sample.axes)))
    sizes = np.empty(len(distinct))
    for model, axes in enumerate(distinct):
        # Hand-picked settings are tangled, and the sampler moves between their accounts slowly.
        draws = terms.draw(axes, rng, REST_DRAWS * (1 if sample.variants is None else 8))
        means[model], chances = draws.mean(axis=0), np.mean(draws != 0, axis=0)
        sizes[model] = chances.sum()
        for owners in terms.owners.T:
            share = np.bincount(owners, chances, len(sample.axes)).clip(max=1)
            included[model] = np.maximum(included[model], share)
    residuals = sample.response.scores - terms.predict(means)
    rests = dict(zip(distinct, map(Rest, residuals, included, sizes), strict=True))
    return [rests[axes & used] for axes in hidden]
