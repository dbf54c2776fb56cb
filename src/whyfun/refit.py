"""Learn from a playtest while it runs. The server runs this module as a process of its own."""

import json
import os
import sys
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from whyfun.analysis import Analysis, run_analysis
from whyfun.dataset import load_dataset
from whyfun.design import Policy
from whyfun.errors import InputError
from whyfun.recommend.policy import next_policy
from whyfun.study import Study
from whyfun.work import Work


def fit_policy(table: pl.DataFrame, study: Study, seed: int) -> Policy | None:
    """None while the answers give nothing to steer by."""
    try:
        # Steering needs only the ratings, and not the pairs that could be made from them.
        dataset = load_dataset(table, study.model_copy(update={"pairs": None}))
    except InputError:
        return None
    with threadpool_limits(1):
        return next_policy(dataset.canonical(), seed)


def standing(analysis: Analysis) -> dict[str, Any]:
    """What the dashboard says of the results so far, in the report's own sentences."""
    from whyfun.report.confirmation import brief
    from whyfun.report.wording import plain, value

    briefing, advice = brief(analysis), analysis.recommendation
    advised = bool(advice.gains or analysis.confirmation)
    best = advice.settings if advised else {n: s.value for n, s in advice.parameters.items()}
    game = []
    for name, own in best.items():
        parameter, now = analysis.variables[name], advice.parameters[name].baseline
        game.append(
            [parameter.title, value(parameter, own), "–" if now is None else value(parameter, now)]
        )
    lines = [*briefing.alarms, *(outlook.sentence for outlook in briefing.outlooks.moved)]
    return {
        "headline": plain(briefing.headline),
        "advised": advised,
        "game": game,
        "lines": [plain(line) for line in (*lines, briefing.next_step)],
    }


def main() -> None:
    """Read a request from stdin, and print each result as a line of JSON once it is known."""
    from whyfun.store import read_table

    request = json.load(sys.stdin)
    study = Study(**request["study"])
    table = read_table(study, os.environ["WHYFUN_DB"])
    if request["steer"]:
        print(json.dumps({"policy": fit_policy(table, study, len(table))}), flush=True)
    analysis = run_analysis(load_dataset(table, study), "quick", 0, Work(1))
    print(json.dumps({"standing": standing(analysis)}), flush=True)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
