"""Advice on simulated games whose settings act together, beside BoTorch's Gaussian processes."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
from joblib import Parallel, delayed

from benchmarks.game_families import FAMILIES, noise
from benchmarks.game_worlds import draw_world
from benchmarks.held_out_families import HELD_OUT
from benchmarks.measure import duration, percent, print_table, wants_full
from whyfun.dataset import load_dataset
from whyfun.findings import find
from whyfun.findings.results import Interval
from whyfun.recommend import recommend
from whyfun.work import Work

SIZES = [(6, 10), (12, 10), (40, 10), (120, 1)]
"""Testers, and their mean number of rounds."""
DESIGNS = [(size, pairs) for pairs in (False, True) for size in SIZES]
PEERS = {False: ["SingleTaskGP", "MapSaas"], True: ["PairwiseGP"]}
CLEARLY_WORSE = 0.1
"""In regret: a tenth of the way from the best game to a random one."""

Size = tuple[int, int]


@dataclass(frozen=True)
class Trial:
    """One adviser on one playtest. A Gaussian process always advises, and gives no intervals."""

    current_regret: float
    regret: float
    seconds: float
    advised: bool = True
    gain: float | None = None
    gain_covered: bool | None = None
    effects_covered: tuple[bool, ...] = ()


@dataclass(frozen=True)
class Summary:
    regret: float
    advised: float
    harm: float
    """The share of the advice given that makes the game clearly worse."""
    gain_coverage: float
    effect_coverage: float
    least_gain: float
    seconds: float


def judge(family: Callable, number: int, size: Size, pairs: bool) -> Trial:
    world = draw_world(family, number)
    table, study = world.play(*size, pairs), world.study(pairs)
    start = time.process_time()
    dataset = load_dataset(table, study).canonical()
    findings, fits = find(dataset, 0, Work(1))
    advice, _ = recommend(dataset, findings, fits)
    seconds = time.process_time() - start

    def covers(change: Interval, before: dict, after: dict) -> bool:
        truth = world.wins if pairs else world.rating
        return change.low <= truth(after) - truth(before) <= change.high

    effects = tuple(
        covers(f.effect.change, {f.feature: f.effect.worst}, {f.feature: f.effect.best})
        for f in findings.outcomes["fun"].findings
        if f.role == "parameter"
    )
    games = (world.current, advice.settings)
    regrets = [world.regret(game) if world.drivers else 0.0 for game in games]
    if not advice.gains:
        return Trial(*regrets, seconds, advised=False, effects_covered=effects)
    gain = advice.gains["fun"].change
    return Trial(*regrets, seconds, True, gain.value, covers(gain, *games), effects)


def judge_peer(name: str, family: Callable, number: int, size: Size, pairs: bool) -> Trial:
    from benchmarks.gaussian_processes import advise

    world = draw_world(family, number)
    game, seconds = advise(name, world.play(*size, pairs), world.switches)
    return Trial(world.regret(world.current), world.regret(game), seconds)


def summarise(trials: Sequence[Trial]) -> Summary:
    def mean(values: list) -> float:
        return float(np.mean(values)) if values else np.nan

    advised = [trial for trial in trials if trial.advised]
    gains = [trial for trial in trials if trial.gain is not None]
    return Summary(
        regret=mean([trial.regret for trial in trials]),
        advised=len(advised) / len(trials),
        harm=mean([trial.regret > trial.current_regret + CLEARLY_WORSE for trial in advised]),
        gain_coverage=mean([trial.gain_covered for trial in gains]),
        effect_coverage=mean([hit for trial in trials for hit in trial.effects_covered]),
        least_gain=min((trial.gain for trial in gains), default=np.nan),
        seconds=float(np.median([trial.seconds for trial in trials])),
    )


class Results:
    """Every adviser's trials on some games of each family, in every design."""

    def __init__(self, families: dict[str, Callable], count: int, peers: bool) -> None:
        self.families = list(families)
        tasks = [(family, number, peers) for family in families.values() for number in range(count)]
        worlds = Parallel(n_jobs=-1)(delayed(_play_all)(*task) for task in tasks)
        self.trials = {key: trial for world in worlds for key, trial in world.items()}

    def of(self, adviser: str, designs: Sequence[tuple], family: str | None = None) -> list[Trial]:
        return [
            trial
            for (its_adviser, design, its_family, _), trial in self.trials.items()
            if its_adviser == adviser and design in designs and family in (None, its_family)
        ]


def _play_all(family: Callable, number: int, peers: bool) -> dict[tuple, Trial]:
    trials = {}
    for design in DESIGNS:
        key = (design, family.__name__, number)
        trials["whyfun", *key] = judge(family, number, *design)
        for name in PEERS[design[1]] * peers:
            trials[name, *key] = judge_peer(name, family, number, *design)
    return trials


def label(size: Size, pairs: bool) -> str:
    return f"{size[0]} × {size[1]} {'comparisons' if pairs else 'ratings'}"


def by_design(results: Results) -> Iterator[list[str]]:
    for design in DESIGNS:
        trials = results.of("whyfun", [design])
        ours, current = summarise(trials), np.mean([trial.current_regret for trial in trials])
        theirs = [results.of(name, [design]) for name in PEERS[design[1]]]
        peers = [summarise(each) for each in theirs if each]
        yield [
            label(*design),
            f"{current:.3f}",
            f"{ours.regret:.3f}",
            " / ".join(f"{peer.regret:.3f}" for peer in peers),
            f"{ours.regret / min(peer.regret for peer in peers):.2f}" if peers else "",
            f"{ours.advised:.0%}",
            percent(ours.harm, 1),
            " / ".join(f"{peer.harm:.0%}" for peer in peers),
            duration(ours.seconds),
            " / ".join(duration(peer.seconds) for peer in peers),
        ]


def by_family(results: Results) -> Iterator[list[str]]:
    for family in [*results.families, None]:
        ours = summarise(results.of("whyfun", DESIGNS, family))
        shares = (ours.advised, ours.harm, ours.gain_coverage, ours.effect_coverage)
        yield [
            family or "All",
            f"{ours.regret:.3f}",
            *(percent(share, 1) for share in shares),
            f"{ours.least_gain:.2f}",
        ]


def main() -> None:
    count, peers = 30 if wants_full(__doc__) else 1, bool(find_spec("botorch"))
    if not peers:
        print("BoTorch is not installed, so its Gaussian processes are left out.")
    for title, families in (("Held-out families", HELD_OUT), ("Development families", FAMILIES)):
        results = Results(families, count, peers)
        regrets = ["Regret: current game", "whyfun", "BoTorch", "Ratio"]
        harms = ["Advised", "Harmful: whyfun", "BoTorch"]
        header = ["Testers × rounds", *regrets, *harms, "CPU: whyfun", "BoTorch"]
        print_table(f"{title}, {count} games each", header, by_design(results))
        header = ["Family", "Regret", "Advised", "Harmful", "Gains covered", "Effects covered"]
        print_table(f"{title}, over all designs", [*header, "Least gain"], by_family(results))
    results = Results({"noise": noise}, 2 * count, peers=False)
    print_table(
        f"Reports that advise a change where no setting matters, of {2 * count} each",
        [label(*design) for design in DESIGNS],
        [[f"{summarise(results.of('whyfun', [design])).advised:.1%}" for design in DESIGNS]],
    )


if __name__ == "__main__":
    main()
