"""What the priors and thresholds of our own choosing do: each is changed, with all else kept."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed

from benchmarks.advice import Trial, judge, summarise
from benchmarks.findings import playtests
from benchmarks.game_families import FAMILIES
from benchmarks.game_worlds import draw_world
from benchmarks.measure import percent, print_table, wants_full
from benchmarks.playtests import judge as judge_playtest
from whyfun import refit  # noqa: F401  Loaded now, so that its thresholds can be changed.
from whyfun.dataset import load_dataset
from whyfun.findings import find_drivers
from whyfun.inference import fit, make_features, observe
from whyfun.inference.priors import PRIORS

NEVER = 1e-100
ROUGH = np.array([0.1, 0.3, 0.4, 0.15, 0.05])
SMOOTH = np.array([1, NEVER, NEVER, NEVER, NEVER])
ROUGHNESSES = ["roughness_chances", "driver_roughness_chances", "direction_roughness_chances"]
DESIGNS = [((12, 10), False), ((12, 10), True), ((40, 10), False)]

# Lower-case keys are fields of `Priors`, and upper-case ones are thresholds.
OF_MODEL = {
    "As released": {},
    "No directions": {"direction_chances": np.full(3, NEVER)},
    "No round direction": {"direction_chances": np.array([0.5, 0.15, NEVER])},
    "No second straight direction": {"direction_chances": np.array([0.5, NEVER, 0.5])},
    "Directions of two members only": {"direction_sizes": np.array([NEVER, 1, 0, 0, 0])},
    "Small directions": {"direction_mean": 0.1, "direction_sd": 0.1},
    "Equal weights": {"weight_spread": 0.0},
    "Strong bends": {"bend_sd": 1.0},
    "Bumps in the middle": {"peak_sd": 0.0},
    "Bumps of one width": {"width_spread": 0.0},
    "Round directions centred": {"round_reach": 0.0},
    "Round directions as rings": {"round_peak": 0.0},
    "No moderators": {"moderator_chance": 0.0},
    "No own places": {"place_chance": NEVER},
    "No own tastes": {"taste_chance": NEVER},
    "No own levels": {"level_chance": NEVER},
    "Sour spots as likely as sweet": {"peak_chance": 0.5},
    "Only slopes": {"shape_chances": np.array([1, NEVER, NEVER, NEVER])},
    "Two shapes a curve": {"second_shape_odds": 10.0},
    "Rough curves": dict.fromkeys(ROUGHNESSES, ROUGH),
    "Only the least roughness": dict.fromkeys(ROUGHNESSES, SMOOTH),
    "No products": {"trait_products": NEVER, "parameter_products": NEVER},
    "Many products": {"trait_products": 1.0, "parameter_products": 0.5, "bent_products": 1.0},
}
PARTS = [
    "No directions",
    "No round direction",
    "No second straight direction",
    "No moderators",
    "No own tastes",
    "No products",
]
OF_ADVICE = {
    "As released": {},
    **{name: OF_MODEL[name] for name in PARTS},
    "A current game picked blindly": {"tuning": 1.0},
    "The greatest mean gain": {"WORST_SHARE": 1.0},
    "Advice that is only likelier than not": {"WORST_SHARE": 1.0, "RISK": 0.5},
    "Any setting may change": {"LEAST_INCLUSION": 0.0},
    "Changes cost nothing": {"CHANGE_SHARE": NEVER, "LEAST_CHANGE_GAIN": NEVER},
    "No test of all settings together": {"OMNIBUS_LEVEL": 0.0},
}
OF_STEERING = {
    "As released": {},
    "No round direction": OF_MODEL["No round direction"],
    "Wider draws": {"TEMPERATURE": 0.25},
    "Settings stray half of the time": {"STRAY": 0.5},
}
OF_VERDICTS = {
    "As released": {},
    "No products in the statistic": {"PRODUCT_SHARE": 1e-6},
    "Ten times the weight on directions": {"DIRECTION_SHARE": 2.5},
    "Weak effects expected": {"SHRINKAGE": 0.3},
    "Traits weigh as much as settings": {"TRAIT_WEIGHT": 1.0},
    "No correlated groups": {"GROUPED_CORRELATION": 0.9},
    "No partners named": {"PARTNER_LEVEL": NEVER, "NEARLY_SURE": 2.0},
}


@contextmanager
def changed(values: dict) -> Iterator[None]:
    """Within this block, every module of whyfun sees these values."""
    priors = PRIORS._replace(**{name: value for name, value in values.items() if name.islower()})
    with ExitStack() as stack:
        for module in [each for name, each in sys.modules.items() if name.startswith("whyfun.")]:
            for name, value in (values | {"PRIORS": priors}).items():
                if name.isupper() and name in vars(module):
                    stack.enter_context(patch.object(module, name, value))
        yield


def unexplained(family: Callable, number: int) -> list[float]:
    """For each change, the share of the true ratings' variance over games that the model misses."""
    world, (size, pairs) = draw_world(family, 1000 + number), DESIGNS[number % len(DESIGNS)]
    dataset = load_dataset(world.play(*size, pairs), world.study(pairs))
    games, shares = world.random_games(np.random.default_rng(0), 200), []
    truth = world.ratings(games)
    for values in OF_MODEL.values():
        with changed(values):
            rows = observe(dataset, make_features(dataset), dataset.study.outcomes["fun"])
            predicted = fit(rows).draws.measure(dict(zip(rows.axes, games, strict=False)))
        shares.append(1 - np.corrcoef(truth, predicted.mean(axis=0))[0, 1] ** 2)
    return shares


def advise(family: Callable, number: int) -> list[Trial]:
    """By ratings or by comparisons in turn."""
    trials = []
    for values in OF_ADVICE.values():
        with changed(values):
            trials.append(judge(family, 1000 + number, (12, 10), pairs=bool(number % 2)))
    return trials


def steer(family: Callable, number: int) -> list[Trial]:
    trials = []
    for values in OF_STEERING.values():
        with changed(values):
            trials.append(judge_playtest(family, 1000 + number, False, "adaptive"))
    return trials


def beside_first(values: np.ndarray, place: int) -> list[str]:
    """The mean of one of (games, changes), and how far that lies from the first's."""
    gaps = values[:, place] - values[:, 0]
    gap = f"{gaps.mean():+.3f} ± {gaps.std() / np.sqrt(len(gaps)):.3f}"
    return [f"{values[:, place].mean():.3f}", gap if place else ""]


def advice_rows(changes: dict, worlds: list[list[Trial]]) -> Iterator[list[str]]:
    regrets = np.array([[trial.regret for trial in trials] for trials in worlds])
    for place, name in enumerate(changes):
        found = summarise([trials[place] for trials in worlds])
        rates = (found.advised, found.harm, found.gain_coverage)
        yield [name, *beside_first(regrets, place), *map(percent, rates)]


def name_drivers(values: dict, count: int) -> list[str]:
    true = false = 0
    with changed(values):
        for world, dataset, seed in playtests("assumed", count, 100):
            named = find_drivers(dataset, seed, 0.1)["fun0"]
            true, false = true + len(named & world.drivers), false + len(named - world.drivers)
    return [f"{true / 5 / count:.1%}", f"{false / max(true + false, 1):.1%}"]


def main() -> None:
    count, studies = (24, 150) if wants_full(__doc__) else (1, 10)
    games = [(family, number) for family in FAMILIES.values() for number in range(count)]
    parallel = Parallel(n_jobs=-1)
    shares = np.array(parallel(delayed(unexplained)(*game) for game in games))
    print_table(
        f"The model, over {len(games)} games",
        ["Change", "Variance missed", "Difference"],
        ([name, *beside_first(shares, place)] for place, name in enumerate(OF_MODEL)),
    )
    header = ["Change", "Regret", "Difference", "Advised", "Harmful", "Gains covered"]
    for title, adviser, changes in (
        ("Advice", advise, OF_ADVICE),
        ("Steering", steer, OF_STEERING),
    ):
        worlds = parallel(delayed(adviser)(*game) for game in games)
        rows = advice_rows(changes, worlds)
        print_table(f"{title} at 12 × 10, over {len(games)} games", header, rows)
    named = parallel(delayed(name_drivers)(values, studies) for values in OF_VERDICTS.values())
    print_table(
        f"Verdicts with 100 players and 16 features, over {studies} studies",
        ["Change", "True drivers found", "Share of those named that are false"],
        ([name, *cells] for name, cells in zip(OF_VERDICTS, named, strict=True)),
    )


if __name__ == "__main__":
    main()
