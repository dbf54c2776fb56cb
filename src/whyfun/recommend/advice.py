"""Turn findings and posteriors into settings, gains, conflicts and settings for player types."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyfun.arrays import Floats, Ints
from whyfun.dataset import Dataset
from whyfun.findings import Findings, Fits
from whyfun.findings.axes import Axis
from whyfun.findings.effects import intervals, player_types
from whyfun.findings.results import Finding, PlayerType
from whyfun.recommend.optimum import Space, clearly_worse, make_space, optimise, total_worth
from whyfun.recommend.results import Conflict, Gain, Recommendation, Setting, TypeSettings
from whyfun.recommend.surface import Places, Surface, make_surface
from whyfun.study import Value, Variable

LINK_ERROR = 0.06
"""The share by which a gain may be off because the link is not exact so far from the average."""

Support = dict[str, dict[str, Finding]]
"""For each parameter with evidence: the goals that give it, and their findings."""


def recommend(dataset: Dataset, findings: Findings, fits: Fits) -> Recommendation:
    """The best guess for every parameter, and which of those the evidence lets us advise."""
    goals = {
        name: make_surface(fit)
        for name, fit in fits.outcomes.items()
        if dataset.study.outcomes[name].goal is not None
    }
    space = make_space(dataset, fits)
    support = _support(findings, list(goals), space)
    baseline = {
        name: axis.place(axis.variable.current)
        for name, axis in space.axes.items()
        if axis.variable.current is not None
    }
    adviser = _Adviser(list(goals.values()), space, baseline, support)

    # Those with evidence are set first, since the others will be left as they are.
    best = optimise(adviser.surfaces, space, list(support), baseline)
    if not (space.exact and support):
        guessed = [name for name in space.axes if name not in support]
        guesses = optimise(adviser.surfaces, space, guessed, best)
    else:
        guesses = best
    parameters = {}
    for place in dataset.with_role("parameter"):
        variable = dataset.features[place]
        if variable.name in support:
            alone = any(
                finding.alone or finding.combines for finding in support[variable.name].values()
            )
            parameters[variable.name] = adviser.setting(variable.name, best, may_change=alone)
        elif variable.name in space.axes:
            parameters[variable.name] = adviser.guess(variable.name, guesses)
        else:
            parameters[variable.name] = _untested(variable, dataset.values[:, :, place].ravel())

    changed = {name: best[name] for name, setting in parameters.items() if setting.change}
    after = best if space.exact else baseline | changed
    return Recommendation(
        parameters=parameters,
        gains={name: _gain(goal, baseline, after) for name, goal in goals.items() if changed},
        conflicts=_conflicts(findings, goals, adviser, best),
        player_types=_player_types(findings, fits, list(goals), support, adviser, best),
        played_variant=space.exact and bool(goals),
    )


def _support(findings: Findings, goals: list[str], space: Space) -> Support:
    support: Support = {}
    for goal in goals:
        # A parameter that decides who answers can look helpful while doing nothing.
        selective = {f.feature for d in findings.dropouts if d.outcome == goal for f in d.findings}
        for finding in findings.outcomes[goal].findings:
            # A correlated group is evidence only where its members are chosen together.
            passed = finding.verdict == "driver" or (finding.group and space.exact)
            if passed and finding.feature in space.axes and finding.feature not in selective:
                support.setdefault(finding.feature, {})[goal] = finding
    return {name: support[name] for name in space.axes if name in support}


@dataclass(frozen=True)
class _Adviser:
    surfaces: list[Surface]
    space: Space
    baseline: dict[str, int]
    support: Support

    def setting(self, name: str, best: dict[str, int], may_change: bool = True) -> Setting:
        """Compare the best place of a parameter that has evidence with its rivals."""
        axis = self.space.axes[name]
        rivals, before = self._rivals(name, best)
        places = np.asarray(rivals[name])
        worse = clearly_worse(np.hstack([self._worth(name, p) for p in (best, before, rivals)]), 0)
        good = np.union1d(places[~worse[2:]], [best[name]])
        if not (self.space.exact or axis.variable.options):
            runs = np.split(good, np.flatnonzero(np.diff(good) > 1) + 1)
            good = next(run for run in runs if best[name] in run)
        moves = self.baseline.get(name) != best[name] and len(good) < len(np.unique(places))
        current = axis.variable.current
        # A choice that nobody played may be better than all that were.
        compared = current is None or not axis.unordered or axis.covers(current)
        change = may_change and compared and moves and bool(worse[1])
        return self._setting(name, best, good, change, True)

    def _worth(self, name: str, places: Places) -> Floats:
        """Goals on which the parameter shows no effect count by their mean.

        Their doubt would otherwise drown any finding in a small study with many goals.
        """
        driven = [s for s in self.surfaces if s.response.variable.name in self.support[name]]
        others = [s for s in self.surfaces if s.response.variable.name not in self.support[name]]
        return np.asarray(total_worth(driven, places) + total_worth(others, places).mean(axis=0))

    def guess(self, name: str, guesses: dict[str, int]) -> Setting:
        """The setting of a parameter without evidence: any value may be as good."""
        axis = self.space.axes[name]
        game = guesses if self.surfaces else {name: axis.place(typical_value(axis))}
        return self._setting(name, game, np.union1d(axis.places, [game[name]]), False, False)

    def _setting(
        self, name: str, game: dict[str, int], good: Ints, change: bool, evidence: bool
    ) -> Setting:
        axis, value = self.space.axes[name], self.space.value(name, game[name], game)
        values = [value if at == game[name] else self.space.value(name, at) for at in good.tolist()]
        low, high = (value, value) if axis.unordered else (values[0], values[-1])
        alternatives = tuple(values) if axis.variable.options else ()
        return Setting(value, low, high, change, evidence, axis.variable.current, alternatives)

    def _rivals(self, name: str, best: dict[str, int]) -> tuple[Places, Places]:
        """The candidates to compare with the best, and the best with this parameter left alone."""
        if self.space.exact and self.space.played:
            player = {n: place for n, place in best.items() if n not in self.space.axes}
            return {**player, **self.space.played}, player | self.baseline
        before = {n: place for n, place in best.items() if n != name}
        if name in self.baseline:
            before[name] = self.baseline[name]
        return {**best, name: self.space.axes[name].places}, before


def typical_value(axis: Axis) -> Value:
    """The study's current value, or else the commonest choice or the median."""
    if axis.variable.current is not None:
        return axis.variable.current
    middle = axis.shares.argmax() if axis.unordered else np.searchsorted(axis.shares.cumsum(), 0.5)
    return axis.value(int(middle))


def _untested(variable: Variable, values: Floats) -> Setting:
    """A parameter that never varied stays what it was."""
    seen = values[~np.isnan(values)]
    value = variable.current
    if value is None:
        value = variable.decode(seen[0] if len(seen) else sum(variable.range or (0, 0)) / 2)
    return Setting(value, value, value, change=False, evidence=False, baseline=variable.current)


def _gain(goal: Surface, baseline: Places, after: Places) -> Gain:
    """A posterior interval, which needs no further allowance for the choice of the best."""
    start, end = goal.measure(baseline), goal.measure(after)
    misfit = np.random.default_rng(0).normal(0, LINK_ERROR, start.shape)
    change = (end - start) * (1 + misfit - misfit.mean())
    return Gain(float(start.mean()), float(end.mean()), intervals(change)[0])


def _drivers(findings: Findings, outcome: str) -> dict[str, Finding]:
    return {f.feature: f for f in findings.outcomes[outcome].findings if f.verdict == "driver"}


def _conflicts(
    findings: Findings, goals: dict[str, Surface], adviser: _Adviser, best: dict[str, int]
) -> tuple[Conflict, ...]:
    """Parameters with no value that is about as good as the best for every goal they drive."""
    conflicts = []
    for name, axis in adviser.space.axes.items():
        best_for, acceptable = {}, np.ones(len(axis.places), dtype=bool)
        for outcome in [goal for goal in goals if name in _drivers(findings, goal)]:
            worth = goals[outcome].worth({**best, name: axis.places})
            own = int(worth.mean(axis=0).argmax())
            best_for[outcome] = axis.value(axis.places[own])
            acceptable &= ~clearly_worse(worth, own)
        if not acceptable.any():
            conflicts.append(Conflict(name, best_for))
    return tuple(conflicts)


def _player_types(
    findings: Findings,
    fits: Fits,
    goals: Sequence[str],
    support: Support,
    adviser: _Adviser,
    best: dict[str, int],
) -> tuple[TypeSettings, ...]:
    """Settings for each type of player, where the types want different ones."""
    affected: dict[str, tuple[str, set[str]]] = {}
    for goal in goals:
        drivers = _drivers(findings, goal)
        aimed = fits.outcomes[goal].terms.sample.response.variable.goal not in ("max", "min")
        # If experts find the game easier, "just right" needs other settings for them.
        shifting = [name for name, f in drivers.items() if aimed and f.role == "trait" and f.alone]
        for name in drivers.keys() & support.keys():
            for moderator in [split.moderator for split in drivers[name].splits] + shifting:
                affected.setdefault(moderator, (goal, set()))[1].add(name)

    settings: list[TypeSettings] = []
    for moderator in sorted(affected):
        goal, names = affected[moderator]
        sample = fits.outcomes[goal].terms.sample
        number = next(n for n, a in enumerate(sample.axes) if a.name == moderator and a.moderates)
        free = [name for name in support if name in names]
        types = [
            _for_type(kind, sample.axes[number], free, adviser, best)
            for kind, _ in player_types(sample, number)
        ]
        if any(_differ(a, b) for a in types for b in types):
            settings += types
    return tuple(settings)


def _for_type(
    kind: PlayerType, axis: Axis, free: list[str], adviser: _Adviser, best: dict[str, int]
) -> TypeSettings:
    own = optimise(
        adviser.surfaces, adviser.space, free, best | {axis.name: axis.place(kind.value)}
    )
    return TypeSettings(kind, {name: adviser.setting(name, own) for name in free})


def _differ(first: TypeSettings, second: TypeSettings) -> bool:
    """Whether the first type's best value of some parameter is not good for the second."""
    for name, own in first.parameters.items():
        other = second.parameters[name]
        if other.alternatives:
            if own.value not in other.alternatives:
                return True
        elif not float(other.low) <= float(own.value) <= float(other.high):
            return True
    return False
