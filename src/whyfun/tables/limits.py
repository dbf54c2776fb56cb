"""How large a table may be. The limits lie far above any playtest, and guard the memory."""

from whyfun.errors import InputError

MAX_FILE_BYTES = 4_000_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_WORKBOOK_CELLS = 50_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 1_000_000_000


def check_limit(name: str, count: int, limit: int, unit: str) -> None:
    """Refuse a table that has more of something than the limit allows."""
    if count > limit:
        raise InputError(
            f"{name} is past the limit of {limit:,} {unit}. "
            "Export only the columns that the study needs, or a sample of the players."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, columns, MAX_COLUMNS, "columns")
    check_limit(name, rows, MAX_ROWS, "rows")
    check_limit(name, rows * columns, MAX_CELLS, "cells")
