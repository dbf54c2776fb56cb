"""How notes count things and point at rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from whyfun.arrays import Ints

MOST_NAMED = 20
"""A note names this many rows or cells, and counts the rest."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def masked(cells: pl.Series) -> pl.Series:
    """Cells to quote in a note. Reports are passed around, so e-mail addresses are cut short."""
    return cells.fill_null("").str.replace_all(r"([^\s@])[^\s@]*@", "$1...@")


def row_list(rows: Sequence[int] | Ints) -> str:
    """Rising row numbers, with long runs shortened.

    >>> row_list([4]), row_list([4, 5, 9, 10, 11, 12, 13])
    ('row 4', 'rows 4, 5, 9 to 13')
    """
    numbers = np.unique(rows)
    ends = np.flatnonzero(np.diff(numbers) != 1)[:MOST_NAMED] + 1
    parts: list[str] = []
    named = 0
    for run in np.split(numbers, ends):
        if len(parts) < MOST_NAMED:
            parts += [f"{run[0]} to {run[-1]}"] if len(run) > 4 else map(str, run)
            named += len(run)
    rest = f" and {len(numbers) - named:,} more" if named < len(numbers) else ""
    return f"row{'s' * (len(numbers) != 1)} {', '.join(parts)}{rest}"


def more_testing(sessions: int, players: int, rounds: int) -> str:
    """So many further sessions as testers or, where testers play several, as rounds each.

    >>> more_testing(200, 40, 10)
    '20 more testers, or 5 more rounds each'
    """
    each = -(-sessions // players) if rounds > 1 and players else None
    return testers_or_rounds(-(-sessions // rounds), each)


def testers_or_rounds(testers: int, rounds: int | None) -> str:
    more = counted(testers, "more tester")
    return more if rounds is None else f"{more}, or {counted(rounds, 'more round')} each"
