"""How notes count things and point at rows."""

from collections.abc import Sequence

from whyfun.arrays import Ints

MOST_NAMED = 20
"""A note names this many rows or cells, and counts the rest."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def row_list(rows: Sequence[int] | Ints) -> str:
    """
    >>> row_list([4]), row_list([4, 9])
    ('row 4', 'rows 4, 9')
    """
    rest = f" and {len(rows) - MOST_NAMED:,} more" if len(rows) > MOST_NAMED else ""
    return f"row{'s' * (len(rows) != 1)} {', '.join(map(str, rows[:MOST_NAMED]))}{rest}"
