"""Find what drives each outcome of a dataset."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from whyfun.arrays import Floats, count_distinct
from whyfun.dataset import Dataset
from whyfun.design.redrawing import FEWEST_GROUPS
from whyfun.findings.describing import describe, first_game_wins, untested
from whyfun.findings.dropout import find_dropouts, settings_predict
from whyfun.findings.leads import strongest_lead
from whyfun.findings.looks import take_look
from whyfun.findings.null_distribution import LEAST_REDRAWS
from whyfun.findings.omnibus import omnibus_p
from whyfun.findings.results import Findings, Measure, OutcomeFindings
from whyfun.findings.table import Table
from whyfun.findings.testing import Tests, run_tests
from whyfun.findings.thresholds import OMNIBUS_LEVEL
from whyfun.findings.uneven import find_uneven_splits
from whyfun.findings.verdicts import Decision, decide
from whyfun.findings.waves import compare_waves
from whyfun.inference import Axis, Features, Posterior, make_features, observe
from whyfun.inference.priors import PRIORS
from whyfun.study import Variable
from whyfun.study.spelling import listing, quoted
from whyfun.study.votes import FIRST
from whyfun.work import Work

LEAST_ANSWERS = 6


@dataclass(frozen=True)
class Fits:
    """The posteriors behind the findings, for the recommendation and the exported model."""

    features: Features
    outcomes: dict[str, Posterior]
    """Only those that could be fitted."""


def find(
    dataset: Dataset,
    seed: int = 0,
    work: Work | None = None,
    *,
    final: bool = False,
    effort: float = 1.0,
) -> tuple[Findings, Fits]:
    """Give a verdict on every feature for every outcome.

    `final` is as for `take_look`, and `effort` as for `fit`.
    """
    # Sending the whole table to a cluster would take longer than its findings do.
    work = replace(work or Work(), cluster=None)
    features, look = make_features(dataset), take_look(dataset, final)
    tested, obstacles = _test_outcomes(dataset, features, look.share, seed, work, effort)
    redraws, uneven = _most_redraws(dataset, look.share), find_uneven_splits(dataset)
    dropouts = find_dropouts(dataset, features, redraws, look.share, seed, Work(work.jobs))

    outcomes = {}
    for name, answers in dataset.outcomes.items():
        known = ~np.isnan(answers) | ~np.isnan(dataset.at_least.get(name, answers))
        outcomes[name] = OutcomeFindings(
            measure=Measure("wins" if dataset.study.outcomes[name].compare else "mean"),
            rows=int(known.sum()),
            players=count_distinct(dataset.players[known]),
            findings=tuple(untested(f, obstacles.get(name, "")) for f in dataset.features),
            reason=obstacles.get(name),
        )
    for name, (tests, decisions) in tested.items():
        selective = bool(uneven) or any(dropout.outcome in (None, name) for dropout in dropouts)
        findings = describe(tests, decisions, dataset.features, causal=not selective)
        lead = strongest_lead(tests, findings, _test_count(dataset), look)
        outcomes[name] = replace(
            outcomes[name],
            measure=tests.rows.response.measure,
            findings=findings,
            more_players=lead.more_players if lead else None,
            lead=lead,
            waves=compare_waves(tests.posterior),
            first_game_wins=first_game_wins(tests) if dataset.pairwise else None,
        )

    goals = [name for name, (tests, _) in tested.items() if tests.rows.response.worth is not None]
    parameters = dataset.study.parameters
    # The drivers spend the error budget. A second way to advice stays within it only where the
    # advice must also beat a current game, which noise seldom does.
    tuned = all(parameter.current is not None for parameter in parameters.values())
    if tuned and not any(outcomes[name].drivers & parameters.keys() for name in goals):
        for name in goals:
            p = omnibus_p(tested[name][0].table, tested[name][0].posterior, seed)
            passed = p is not None and p * len(goals) <= OMNIBUS_LEVEL * look.share
            outcomes[name] = replace(outcomes[name], settings_p=p, settings_matter=passed)

    fits = Fits(features, {name: tests.posterior for name, (tests, _) in tested.items()})
    notes = (
        *_few_groups(dataset),
        *_untested_currents(features),
        *_outliers(dataset, fits),
        *_unmet_goals(fits),
    )
    variants = dataset.design.variants
    count = None if variants is None else int(variants.max()) + 1
    return Findings(outcomes, dropouts, count, notes, look, uneven), fits


def find_drivers(dataset: Dataset, seed: int, effort: float) -> dict[str, set[str]]:
    """Only the names of each outcome's drivers, from this share of the usual sampling."""
    spend = take_look(dataset).share
    tested, _ = _test_outcomes(dataset, make_features(dataset), spend, seed, Work(1), effort)
    return {name: set() for name in dataset.outcomes} | {
        name: {tests.rows.axes[axis].name for axis, each in decisions.items() if each.driver}
        for name, (tests, decisions) in tested.items()
    }


def try_suspects(
    dataset: Dataset, suspects: dict[str, str], seed: int, effort: float
) -> dict[str, tuple[bool, float]]:
    """For one feature of each outcome: whether it is a driver, and the z-score of its slope.

    The bar is that of a whole report, in which no other feature shows anything.
    """
    features, spend = make_features(dataset), take_look(dataset).share
    tested, _ = _test_outcomes(dataset, features, spend, seed, Work(1), effort, suspects)
    tried = dict.fromkeys(suspects, (False, 0.0))
    for name, (tests, decisions) in tested.items():
        for axis, evidence in tests.conditional.items():
            if tests.rows.axes[axis].name == suspects[name]:
                slope = _slope(tests.rows.axes[axis], evidence.by_shape)
                tried[name] = decisions[axis].driver, slope
    return tried


def _slope(axis: Axis, by_shape: Floats) -> float:
    """The size of the z-score of a trend in an axis's codes. Choices have no such shape."""
    if not axis.unordered or len(by_shape) == 1:
        return abs(float(by_shape[0]))
    choices = axis.shapes[:-1].argmax(axis=0)
    shares, codes = axis.shares[choices], axis.grid[choices] - axis.grid @ axis.shares
    weights = codes * np.sqrt(shares * (1 - shares) / (shares @ codes**2))
    return abs(float(weights @ by_shape))


def _test_outcomes(
    dataset: Dataset,
    features: Features,
    spend: float,
    seed: int,
    work: Work,
    effort: float,
    suspects: dict[str, str] | None = None,
) -> tuple[dict[str, tuple[Tests, dict[int, Decision]]], dict[str, str]]:
    """The tests and decisions of each outcome that can be fitted, and for each other why not."""
    tested, obstacles, redraws = {}, {}, _most_redraws(dataset, spend)
    for place, (name, answers) in enumerate(dataset.outcomes.items()):
        outcome = dataset.study.outcomes[name]
        if obstacle := _obstacle(outcome, answers[~np.isnan(answers)]):
            obstacles[name] = obstacle
            continue
        rows = observe(dataset, features, outcome)
        if any(axis.acts and varies for axis, varies in zip(rows.axes, rows.varying, strict=True)):
            part = work.part(place / len(dataset.outcomes), (place + 1) / len(dataset.outcomes))
            table, suspect = Table(rows, dataset), suspects[name] if suspects else None
            test = partial(run_tests, table, redraws, seed, effort=effort, suspect=suspect)
            tested[name] = test(part)
            outliers = tested[name].posterior.outliers
            # Outliers that a setting causes, such as crashes, are its effect and must count.
            if settings_predict(dataset, features, outliers, redraws, seed):
                tested[name] = test(Work(work.jobs), priors=PRIORS._replace(outlier_share=0.0))
        else:
            obstacles[name] = "No variation in any feature among those who answered."
    decided = zip(tested.values(), decide(list(tested.values()), spend), strict=True)
    return dict(zip(tested, decided, strict=True)), obstacles


def _test_count(dataset: Dataset) -> int:
    return len(dataset.features) * len(dataset.outcomes)


def _most_redraws(dataset: Dataset, spend: float) -> int:
    """Enough for the smallest p-value that could pass among so many tests."""
    return int(np.clip(60 * _test_count(dataset) / spend, LEAST_REDRAWS, 10 * LEAST_REDRAWS))


def _obstacle(outcome: Variable, answers: Floats) -> str | None:
    if len(answers) < LEAST_ANSWERS:
        return f"Too few answers to test: {len(answers)}, where {LEAST_ANSWERS} are the least."
    if outcome.compare and (answers == FIRST).all():
        return (
            "No variation: game A won every pair. If the table lists the winner first, put the "
            "games back in the order in which they were played."
        )
    if answers.min() == answers.max():
        return "No variation: every answer is the same."
    return None


def _few_groups(dataset: Dataset) -> tuple[str, ...]:
    groups = count_distinct(dataset.groups)
    if groups >= FEWEST_GROUPS or groups == len(dataset):
        return ()
    return (
        f"With fewer than {FEWEST_GROUPS} independent players or groups, the findings describe "
        "these testers and may not hold for others.",
    )


def _untested_currents(features: Features) -> Iterator[str]:
    for axis in features.axes:
        current = axis.variable.current
        if current is not None and not axis.covers(current):
            remedy = (
                "Nothing can be compared with it, so no change is advised."
                if axis.unordered
                else "Gains are measured from the nearest value that was."
            )
            yield f"The current value of {axis.variable.title}, {current}, was not tested. {remedy}"


def _unmet_goals(fits: Fits) -> Iterator[str]:
    for posterior in fits.outcomes.values():
        outcome, given = posterior.rows.response.variable, posterior.rows.response.measure.answers
        goal, title = outcome.goal, quoted(outcome.title)
        if given and goal not in (None, "max", "min", *given):
            yield f"Nobody gave {goal} for {title}, so {listing(given)} stands for its goal."


def _outliers(dataset: Dataset, fits: Fits) -> Iterator[str]:
    for name, posterior in fits.outcomes.items():
        rows = posterior.outliers
        if len(rows):
            values = np.fmax(dataset.outcomes[name], dataset.at_least.get(name, np.nan))[rows]
            rounded = [float(f"{value:.6g}") for value in np.sort(values)]
            title = quoted(dataset.study.outcomes[name].title)
            yield (
                f"{dataset.cite(rows)}{title} is {listing(rounded)}, "
                "so far from the rest that it was given no weight. The estimates are for the "
                "other sessions."
            )
