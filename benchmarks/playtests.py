"""Whole playtests under each design: regret beside BoTorch's own loop, and drivers found."""

import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec

import numpy as np
from joblib import Parallel, delayed

from benchmarks.advice import Trial, summarise
from benchmarks.game_families import FAMILIES
from benchmarks.game_worlds import SETTINGS, Panel, draw_world
from benchmarks.held_out_families import HELD_OUT
from benchmarks.measure import duration, percent, print_table, wants_full
from benchmarks.worlds import PARAMETERS, TRAITS, draw_features, make_study, make_world
from whyfun import Playtest
from whyfun.dataset import Dataset
from whyfun.design import draw_sessions
from whyfun.findings import find_drivers

DRAWS = ("uniform", "balanced", "adaptive")
TESTERS, ROUNDS = 12, 10
SIZES = (49, 70, 100)


def play(playtest: Playtest, panel: Panel, prefix: str = "") -> None:
    """Have a panel play all its rounds."""
    for row, tester in enumerate(panel.who):
        traits = {name: column[row] for name, column in panel.traits.items()}
        session = playtest.start(f"{prefix}{tester}", traits)
        games = np.array([[game[name] for name in SETTINGS] for game in session.games], dtype=float)
        session.finish({"fun": panel.answers(games[:, :, None], slice(row, row + 1))[0]})


def judge(family: Callable, number: int, pairs: bool, draw: str) -> Trial:
    world = draw_world(family, number)
    study = world.study(pairs, draw=draw, planned_players=TESTERS, rounds=ROUNDS)
    start = time.process_time()
    with Playtest(study, number) as playtest:
        play(playtest, world.recruit(TESTERS, ROUNDS, pairs))
        advice = playtest.analyze("quick", jobs=1).recommendation
    seconds = time.process_time() - start
    regrets = world.regret(world.current), world.regret(advice.settings)
    if not advice.gains:
        return Trial(*regrets, seconds, advised=False)
    truth, gain = world.wins if pairs else world.rating, advice.gains["fun"].change
    covered = gain.low <= truth(advice.settings) - truth(world.current) <= gain.high
    return Trial(*regrets, seconds, True, gain.value, covered)


def judge_peer(family: Callable, number: int, pairs: bool) -> Trial:
    from benchmarks.gaussian_processes import advise, steer

    world = draw_world(family, number)
    table, steering = steer(world.recruit(TESTERS, ROUNDS, pairs))
    game, seconds = advise("PairwiseGP" if pairs else "SingleTaskGP", table, world.switches)
    return Trial(world.regret(world.current), world.regret(game), steering + seconds)


def regret_rows(families: dict[str, Callable], count: int, peers: bool) -> Iterator[list[str]]:
    games = [(family, number) for family in families.values() for number in range(count)]
    for pairs in (False, True):
        advisers = {draw: (judge, draw) for draw in DRAWS}
        advisers |= {"BoTorch's loop": (judge_peer,)} if peers else {}
        for name, (adviser, *options) in advisers.items():
            trials = Parallel(n_jobs=-1)(delayed(adviser)(*game, pairs, *options) for game in games)
            yield regret_row("Comparisons" if pairs else "Ratings", name, trials)


def regret_row(answers: str, name: str, trials: list[Trial]) -> list[str]:
    found, error = summarise(trials), np.std([t.regret for t in trials]) / len(trials) ** 0.5
    shares = [percent(found.advised), percent(found.harm, 1), percent(found.gain_coverage)]
    return [answers, name, f"{found.regret:.3f} ± {error:.3f}", *shares, duration(found.seconds)]


def name_drivers(draw: str, players: int, planned: bool, seed: int) -> tuple[int, int]:
    """How many true and false drivers are named in a world of 16 features."""
    rng = np.random.default_rng([2027, seed, players])
    world, features = make_world(rng), draw_features(rng, players)
    keys = {"draw": draw, "planned_players": players if planned else None}
    study, who = make_study().model_copy(update=keys), np.arange(players)
    traits = [dict(zip(TRAITS, row, strict=True)) for row in features[:, 8:].astype(int).tolist()]
    noise = rng.standard_normal(players)
    features[:, : len(PARAMETERS)] = draw_sessions(study, players, rng, 1, traits).settings[:, 0]
    answers = {"fun0": np.digitize(world.signal(features) + noise, world.cuts).astype(float)}
    dataset = Dataset(study, study.features, features[:, None], answers, who, who)
    named = find_drivers(dataset, seed, 1.0)["fun0"]
    return len(named & world.drivers), len(named - world.drivers)


def recall(draw: str, players: int, planned: bool, count: int) -> str:
    tasks = (delayed(name_drivers)(draw, players, planned, seed) for seed in range(count))
    true, false = np.sum(Parallel(n_jobs=-1)(tasks), axis=0)
    return f"{true / 5 / count:.1%} ({false / max(true + false, 1):.1%})"


def main() -> None:
    (games, studies), peers = (20, 200) if wants_full(__doc__) else (1, 10), find_spec("botorch")
    header = ["Answers", "Draw", "Regret", "Advised", "Harmful", "Gains covered", "CPU"]
    for title, families in (("Held-out families", HELD_OUT), ("Development families", FAMILIES)):
        rows = regret_rows(families, games, bool(peers))
        print_table(f"{title} at {TESTERS} × {ROUNDS}, {games} games each", header, rows)
    print_table(
        f"True drivers found (and the share of those named that are false), over {studies} studies",
        ["Draw", "Looks", *(f"{players} players" for players in SIZES)],
        (
            [draw, "Any number" if planned else "One"]
            + [recall(draw, players, planned, studies) for players in SIZES]
            for draw in DRAWS[:2]
            for planned in (False, True)
        ),
    )


if __name__ == "__main__":
    main()
