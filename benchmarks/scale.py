"""Whole commands and Python calls on simulated tables of many sizes: wall time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

import whyfun
from benchmarks.measure import best_time, duration, print_table, wants_full
from whyfun.files import EXAMPLES
from whyfun.simulate import simulate

# Rows, features, outcomes, and whether a row compares two games.
SHAPES = [(30, 5, 1, False), (100, 16, 1, False), (49, 16, 5, False), (144, 11, 1, True)]
LARGE = [
    (10_000, 30, 1, False),
    (100_000, 30, 1, False),
    (1_000_000, 30, 1, False),
    (100_000, 30, 1, True),
    (1000, 300, 1, False),
    (1000, 30, 20, False),
]


def write_playtest(
    folder: Path, rows: int, features: int, outcomes: int, pairs: bool
) -> list[Path]:
    """A table and its study: half of the features are parameters, and all kinds are mixed."""
    kinds = ["range = [0, 1]", "range = [5, 40], integer = true", "levels = [1, 2, 3]"]
    kinds += ["range = [0.5, 2]", 'choices = ["red", "green", "blue", "grey"]']
    answer = 'compare = "2afc"' if pairs else "levels = [1, 2, 3, 4, 5]"
    lines = ['player = "player"', "randomized = true"]
    for section, count in (("parameters", features - features // 2), ("traits", features // 2)):
        lines += [f"[{section}]", *(f"{section}{n} = {{ {kinds[n % 5]} }}" for n in range(count))]
    lines += ["[outcomes]", *(f'fun{n} = {{ {answer}, goal = "max" }}' for n in range(outcomes))]
    table, study = folder / "sessions.csv", folder / "study.toml"
    study.write_text("\n".join(lines))
    simulate(study, rows // (1 + pairs), seed=rows).save(table)
    return [table, study]


def command(*arguments: object, **environment: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one `whyfun` command."""
    start, peak = time.perf_counter(), 0
    words = [sys.executable, "-m", "whyfun", *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(words, env=os.environ | environment, **quiet)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"{words} failed")
    return time.perf_counter() - start, peak / 1e6


def cell(measured: tuple[float, float]) -> str:
    return f"{duration(measured[0])}, {measured[1]:,.0f} MB"


def analyses(folder: Path, shapes: list[tuple[int, int, int, bool]]) -> Iterator[list[str]]:
    for rows, features, outcomes, pairs in shapes:
        table, study = write_playtest(folder, rows, features, outcomes, pairs)
        analyze = ["analyze", table, "--study", study, "--out", folder]
        warm = best_time(
            lambda table=table, study=study: whyfun.analyze(table, study, "quick"),
            repeats=5 if rows < 1000 else 1,
            clock=time.perf_counter,
        )
        quick, standard = command(*analyze, "--effort", "quick"), command(*analyze)
        one_core = command(*analyze, "--jobs", 1)[0] if rows in (49, 144, 100_000) else None
        yield [
            f"{rows:,} {'pairs' if pairs else 'ratings'} × {features} × {outcomes}",
            duration(warm),
            cell(quick),
            cell(standard),
            f"{one_core / standard[0]:.2f}×" if one_core else "",
            f"{(folder / 'report.html').stat().st_size / 1e3:.0f} kB",
        ]


def other_commands(folder: Path) -> Iterator[list[str]]:
    heartbot, table = EXAMPLES / "heartbot.toml", folder / "simulated.csv"
    commands = {
        "--help": ["--help"],
        "simulate, 100 players": ["simulate", heartbot, "--players", 100, "--out", table],
        "assign, 100 players": ["assign", heartbot, "--players", 100, "--out", folder / "a.csv"],
        "init": ["init", table, "--out", folder / "drafted.toml"],
        "plan, Heartbot": ["plan", heartbot],
    }
    for name, arguments in commands.items():
        yield [name, cell(command(*arguments)), ""]
    for demo in ("heartbot", "bugsmasher"):
        cache = {"NUMBA_CACHE_DIR": str(folder / demo)}
        first, again = (command("demo", demo, "--out", folder, **cache) for _ in range(2))
        yield [f"demo {demo}", cell(again), duration(first[0] - again[0])]


def main() -> None:
    shapes = SHAPES + LARGE * wants_full(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for demo in ("heartbot", "bugsmasher"):
            command("demo", demo, "--out", folder)  # Fills the usual cache of compiled kernels.
        print_table("Commands", ["Command", "Time", "Compiling, once"], other_commands(folder))
        header = ["Rows × features × outcomes", "Python, quick, warm", "Command, quick"]
        header += ["Command, default", "Two cores over one", "Report"]
        print_table("Whole analyses", header, analyses(folder, shapes))


if __name__ == "__main__":
    main()
