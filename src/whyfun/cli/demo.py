"""`whyfun demo`: a whole report, from simulated players of a bundled study."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from whyfun.cli.analyze import Effort, Folder, Jobs, Seed, report
from whyfun.cli.terminal import paragraph


def demo(
    example: Annotated[
        Literal["heartbot", "bugsmasher"],
        typer.Argument(help="heartbot: ratings. bugsmasher: which of two games was more fun."),
    ] = "heartbot",
    out: Folder = Path("whyfun-demo"),
    effort: Effort = "standard",
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """See a report on simulated players."""
    from whyfun.files import EXAMPLES, write_text
    from whyfun.simulate.demos import simulate_demo

    simulation = simulate_demo(example, seed)
    table, study = out / f"{example}-simulated.csv", out / f"{example}-simulated.toml"
    truth = simulation.save(table)
    write_text(study, (EXAMPLES / f"{example}.toml").read_text(encoding="utf-8"))
    paragraph(
        f"These players are simulated: the report says nothing about a real game. Their table is "
        f"{table}, and the effects that were planted are in {truth}.\n",
        "yellow",
    )
    report(table, study, out, effort=effort, seed=seed, jobs=jobs, simulated=True)
