"""`whyfun plan`: how many testers a study needs."""

from pathlib import Path
from typing import Annotated

import typer

from whyfun.cli.terminal import console, paragraph, printable, progress_bar, say

TESTERS = (12, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000)


def plan(
    study: Annotated[Path, typer.Argument(help="The study file.")],
    sessions: Annotated[
        int | None,
        typer.Option(min=1, max=200, help="Rows for each tester. Default: the study's rounds."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same answer.")] = 0,
) -> None:
    """Say how many testers the study needs."""
    from whyfun.study import Study

    loaded = Study.load(study)
    with progress_bar() as progress:
        from whyfun import plan as planning
        from whyfun.work import Work

        work = Work(progress=progress, stage="Simulating playtests")
        found = planning.plan(loaded, sessions, seed, work=work)

    sizes = planning.SIZES
    chances = [
        [f"{players:,}"]
        + [_percent([found.chance(o, r, players) for o in loaded.outcomes]) for r in sizes.values()]
        for players in TESTERS
    ]
    needs = [
        [outcome.title] + [f"{float(f'{found.players(name, r):.2g}'):,.0f}" for r in sizes.values()]
        for name, outcome in loaded.outcomes.items()
    ]
    headers = [f"{size.capitalize()} effect" for size in sizes]
    rounds = sessions or loaded.round_count
    each = f", with {rounds} rounds each" if rounds > 1 else ""
    _show(f"The chance of finding an effect{each}", ["Testers", *headers], chances)
    _show(f"Testers needed for an 80% chance{each}", ["Outcome", *headers], needs)
    paragraph(
        "An effect is small, medium or large if it explains 1%, 9% or 25% of how players feel. "
        f"The figures come from {found.studies} simulated playtests with the study's own draw, "
        "in which each outcome has one steady slope and everybody answers. A sweet spot or a "
        "difference between player types needs more testers, and so does a setting that seldom "
        "applies; several effects at once need fewer."
    )
    paragraph(
        "Put your number in the study file as planned_players. More rounds can stand in for more "
        "testers, except where tastes differ: try --sessions, and put that number in as rounds."
    )


def _percent(chances: list[float]) -> str:
    chance = sum(chances) / len(chances)
    return "under 5%" if chance < 0.05 else "over 95%" if chance > 0.95 else f"{chance:.0%}"


def _show(title: str, headers: list[str], rows: list[list[str]]) -> None:
    from rich.table import Column, Table

    columns = [Column(name, justify="right" if n else "left") for n, name in enumerate(headers)]
    table = Table(*columns, box=None)
    for row in rows:
        table.add_row(*map(printable, row))
    say(title, "bold")
    console().print(table)
    say()
