"""How much of the protocol to run. The table's shape decides, never the clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from whyfun.arrays import Floats, Ints
from whyfun.selection.ranking import subset_sizes

Kind = Literal["forest", "linear_svm", "radial_svm"]
KINDS: tuple[Kind, ...] = ("forest", "linear_svm", "radial_svm")


@dataclass(frozen=True)
class Grid:
    """The SVM settings to search, simplest first."""

    linear_c: tuple[float, ...]
    """Times 1 / rows, so that the same grid suits any number of them."""
    radial_c: tuple[float, ...]
    gamma: tuple[float, ...]
    """Times 1 / features."""


FINE = Grid(
    linear_c=tuple(2.0**power for power in range(-1, 10)),
    radial_c=tuple(2.0**power for power in range(-2, 7)),
    gamma=tuple(2.0**power for power in range(-3, 4)),
)
COARSE = Grid(linear_c=(2.0, 16.0), radial_c=(1.0, 4.0), gamma=(0.25, 1.0))


class Runs(NamedTuple):
    """The six set-ups, run several times on tables of one shape."""

    times: int
    rows: int
    features: int


@dataclass(frozen=True)
class Plan:
    """The settings of one run of the six set-ups."""

    rows: int
    """The most training rows."""
    repeats: int
    """The number of forest passes, and of bootstraps."""
    trees: int
    folds: int
    step: float
    """As in `subset_sizes`."""
    grid: Grid = COARSE

    def pass_seconds(self, kind: Kind, rows: float, features: int, bootstrap: bool) -> float:
        """A rough CPU time for one elimination pass, fitted to measurements on one machine."""
        rows *= 0.65 if bootstrap else 1
        sizes = subset_sizes(features, self.step)[:-1]
        if kind == "forest":
            return float(np.sum(self._forest_seconds(rows, sizes))) + 1e-4
        per_pair = 0.8 + 0.1 * sizes if kind == "linear_svm" else 2.0 + 0.7 * sizes
        return float(np.sum(per_pair * rows**2 * 1e-9 + 2e-5)) + 1e-4

    def curve_seconds(self, kind: Kind, rows: float, features: int) -> float:
        """The same for cross-validating every subset size."""
        sizes = subset_sizes(features, self.step)
        if kind == "forest":
            return float(np.sum(self._forest_seconds(rows, sizes))) * (self.folds - 1) + 1e-3
        return float(np.sum((1 + 0.1 * sizes + 2 * self.folds) * rows**2 * 1e-9 + 5e-5)) + 1e-3

    def seconds(self, rows: float, features: int) -> float:
        """The same for all six set-ups on one problem."""
        rows = min(rows, self.rows)
        return sum(
            self.pass_seconds(kind, rows, features, False)
            * (self.repeats if kind == "forest" else 1)
            + self.pass_seconds(kind, rows, features, True) * self.repeats
            + self.curve_seconds(kind, rows, features) * 2.3
            for kind in KINDS
        )

    def total(self, runs: Sequence[Runs]) -> float:
        return sum(times * self.seconds(rows, features) for times, rows, features in runs)

    def _forest_seconds(self, rows: float, sizes: Ints) -> Floats:
        return np.asarray(self.trees * rows * (15 + 4 * np.sqrt(sizes)) * 1e-9)


PAPER = Plan(rows=2000, repeats=100, trees=1000, folds=10, step=1, grid=FINE)

# From the most thorough to the cheapest. Rows are the last thing to go, as they carry the evidence.
STANDARD = (
    Plan(rows=1000, repeats=10, trees=100, folds=10, step=0.1),
    Plan(rows=1000, repeats=8, trees=100, folds=5, step=0.15),
    Plan(rows=1000, repeats=5, trees=100, folds=5, step=0.2),
    Plan(rows=1000, repeats=4, trees=64, folds=5, step=0.25),
    Plan(rows=1000, repeats=3, trees=64, folds=3, step=0.3),
    Plan(rows=800, repeats=2, trees=50, folds=3, step=0.35),
    Plan(rows=600, repeats=2, trees=50, folds=3, step=0.4),
    Plan(rows=450, repeats=2, trees=40, folds=3, step=0.4),
    Plan(rows=300, repeats=2, trees=40, folds=3, step=0.4),
    Plan(rows=200, repeats=2, trees=32, folds=3, step=0.5),
)


def standard_plan(runs: Sequence[Runs], cells: int) -> Plan:
    """The most thorough plan that fits the budget for a table of this many `cells`.

    The budget grows from 13 CPU-seconds for a playtest to 40 for a million cells.
    """
    budget = np.interp(np.log10(max(cells, 1)), [4.7, 6.0], [13.0, 40.0])
    return next((plan for plan in STANDARD if plan.total(runs) <= budget), STANDARD[-1])


def describe(plan: Plan, features: int) -> str:
    """What a standard plan cuts from the thesis's settings."""
    cuts = [
        f"{plan.repeats} repeats and bootstraps instead of {PAPER.repeats}",
        f"{plan.trees} trees instead of {PAPER.trees:,}",
    ]
    if plan.folds < PAPER.folds:
        cuts.append(f"{plan.folds} folds instead of {PAPER.folds}")
    if len(subset_sizes(features, plan.step)) < features:
        cuts.append(f"up to {plan.step:.0%} of the features dropped in a step instead of one")
    return f"{', '.join(cuts)} and a coarser SVM grid"
