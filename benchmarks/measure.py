"""Timing and tables, shared by the benchmarks."""

import argparse
import math
import time
from collections.abc import Callable, Iterable, Sequence

from threadpoolctl import threadpool_limits


def wants_full(description: str | None) -> bool:
    """Whether the command line asks for the long version of a benchmark."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--full", action="store_true", help="more sizes and more repeats")
    return bool(parser.parse_args().full)


def best_time(
    run: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The fewest seconds that `run` takes: of CPU, unless `clock` is `time.perf_counter`."""
    seconds = []
    # As in an analysis. BLAS's idle threads spin, which would count as CPU time.
    with threadpool_limits(1):
        for _ in range(repeats):
            start = clock()
            run()
            seconds.append(clock() - start)
    return min(seconds)


def duration(seconds: float) -> str:
    """Three digits and a unit, such as `12.3 ms`."""
    for unit, size in (("µs", 1e-6), ("ms", 1e-3)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s" if seconds < 999.5 else f"{seconds:,.0f} s"


def percent(share: float, decimals: int = 0) -> str:
    """Blank for a share of nothing."""
    return "" if math.isnan(share) else f"{share:.{decimals}%}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table under a heading, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
