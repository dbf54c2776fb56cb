"""Reading a table into a dataset, beside Polars merely parsing the same file."""

import multiprocessing
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import best_time, duration, print_table, wants_full
from whyfun.dataset import load_dataset
from whyfun.study import Study

OFTEN = ["Rarely", "Usually", "Très souvent"]
STUDY = Study(
    player="player",
    randomized=True,
    parameters={f"setting{n}": {"range": [0, 1]} for n in range(8)},
    traits={f"habit{n}": {"levels": OFTEN} for n in range(4)},
    telemetry={"deaths": {"integer": True}, "seconds": {}},
    outcomes={"fun": {"levels": [1, 2, 3, 4, 5]}},
)
# For each form: the file's suffix, how it is written, and how Polars alone reads it.
FORMS = {
    "CSV": ("csv", pl.DataFrame.write_csv, pl.read_csv),
    "CSV, semicolons and decimal commas": (
        "csv",
        partial(pl.DataFrame.write_csv, separator=";", decimal_comma=True),
        partial(pl.read_csv, separator=";", decimal_comma=True),
    ),
    "JSON Lines": ("jsonl", pl.DataFrame.write_ndjson, pl.read_ndjson),
    "Parquet": ("parquet", pl.DataFrame.write_parquet, pl.read_parquet),
}


def simulated_table(rows: int) -> pl.DataFrame:
    """Five sessions a player, in no order."""
    rng = np.random.default_rng(0)
    players = rng.integers(0, rows // 5, rows)
    habits = rng.integers(0, 3, (4, rows // 5))[:, players]
    return pl.DataFrame(
        {"player": "P" + pl.Series(players).cast(pl.String)}
        | {name: rng.random(rows).round(6) for name in STUDY.parameters}
        | {name: pl.Series(OFTEN).gather(habits[n]) for n, name in enumerate(STUDY.traits)}
        | {"deaths": rng.poisson(3, rows), "seconds": rng.lognormal(5, 1, rows).round(2)}
        | {"fun": rng.integers(1, 6, rows)}
    )


def load(path: Path) -> object:
    return load_dataset(path, STUDY)


def _added_peak(read: Callable[[Path], object], path: Path) -> str:
    if sys.platform != "linux":
        return "not measured"

    def peak_kilobytes() -> int:
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

    before = peak_kilobytes()
    read(path)
    return f"{(peak_kilobytes() - before) / 1000:.0f} MB"


def peak_memory(read: Callable[[Path], object], path: Path) -> str:
    """What one reading adds to the peak of a fresh process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_added_peak, read, path).result()


def measure(cases: list[tuple[str, int]], folder: Path) -> Iterator[list[str]]:
    for form, rows in cases:
        suffix, write, read = FORMS[form]
        path = folder / f"table.{suffix}"
        write(simulated_table(rows), path)
        alone, ours = best_time(partial(read, path), 5), best_time(partial(load, path), 5)
        size = f"{path.stat().st_size / 1e6:.3g} MB"
        times = [duration(alone), duration(ours), f"{ours / alone:.2f}"]
        yield [form, f"{rows:,}", size, *times, peak_memory(load, path)]


def main() -> None:
    cases = [("CSV", rows) for rows in (100, 100_000, 1_000_000)]
    if wants_full(__doc__):
        cases += [(form, 1_000_000) for form in list(FORMS)[1:]]
    header = ["Form", "Rows", "File", "Polars alone", "load_dataset", "Ratio", "Added peak memory"]
    with tempfile.TemporaryDirectory() as folder:
        title = "Reading a simulated table of 16 columns (CPU time)"
        print_table(title, header, measure(cases, Path(folder)))


if __name__ == "__main__":
    main()
